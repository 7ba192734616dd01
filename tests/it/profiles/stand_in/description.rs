//! The stand-in's description: a part of the API, with the names and the flaws of the real one.

use serde_json::{Map, Value, json};

use crate::profiles::merged;

/// `name:type`, where `[type]` is a list, `?` allows null, `!` is required and a capital refers to a schema.
fn object(fields: &str) -> Value {
    let fields: Vec<_> =
        fields.split_whitespace().map(|field| field.split_once(':').unwrap_or((field, "string"))).collect();
    let required: Vec<_> = fields.iter().filter_map(|(name, _)| name.strip_suffix('!')).collect();
    let properties: Map<_, _> =
        fields.iter().map(|(name, kind)| (name.trim_end_matches('!').into(), schema(kind))).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

fn schema(kind: &str) -> Value {
    match kind {
        "int" => json!({"type": "integer"}),
        "bool" => json!({"type": "boolean"}),
        "any" => json!({}),
        "open" => json!({"type": "object", "additionalProperties": {}}),
        "file" => json!({"type": "string", "format": "binary"}),
        "algorithm" => json!({"type": "integer", "enum": [0, 1, 2, 3, 4, 5, 6]}),
        _ if kind.ends_with('?') => merged(schema(kind.trim_end_matches('?')), json!({"nullable": true})),
        _ if kind.starts_with('[') => json!({"type": "array", "items": schema(kind.trim_matches(['[', ']']))}),
        _ if kind.starts_with(char::is_uppercase) => json!({"$ref": format!("#/components/schemas/{kind}")}),
        _ => json!({"type": kind}),
    }
}

fn operation(path: &str, query: &str, body: &str, reply: Value) -> Value {
    let query = object(query)["properties"].as_object().unwrap().clone().into_iter();
    let query = query.map(|(name, schema)| json!({"name": name, "in": "query", "schema": schema}));
    let id =
        path.contains("{id}").then(|| json!({"name": "id", "in": "path", "required": true, "schema": schema("int")}));
    let mut operation = json!({
        "tags": [path.split('/').nth(2)],
        "parameters": query.chain(id).collect::<Value>(),
        "responses": {"200": {"description": "", "content": {"application/json": {"schema": reply}}}},
    });
    if !body.is_empty() {
        let media_type = if body == "PostDocumentRequest" { "multipart/form-data" } else { "application/json" };
        operation["requestBody"] = json!({"content": {media_type: {"schema": schema(body)}}});
    }
    operation
}

const MATCHING: &str = "name! match matching_algorithm:algorithm is_insensitive:bool owner:int? set_permissions:open";
const FILTERS: &str = "fields:[string] ordering text title__icontains tags__id__all:int correspondent__id:int \
    document_type__id:int storage_path__id:int correspondent__isnull:bool document_type__isnull:bool \
    storage_path__isnull:bool archive_serial_number__isnull:bool archive_serial_number:int is_in_inbox:bool \
    is_tagged:bool created__gte created__lte added__lte added__date__gte added__date__lte original_filename__icontains";

pub fn description() -> Value {
    let document = "title content created tags:[int] correspondent:int? document_type:int? storage_path:int? \
        archive_serial_number:int? owner:int? custom_fields:[CustomFieldInstanceRequest] remove_inbox_tags:bool";
    let kinds = [
        ("tags", "Tag", format!("{MATCHING} color is_inbox_tag:bool parent:int?")),
        ("correspondents", "Correspondent", MATCHING.into()),
        ("document_types", "DocumentType", MATCHING.into()),
        ("storage_paths", "StoragePath", format!("{MATCHING} path!")),
        ("custom_fields", "CustomField", "name! data_type! extra_data:any".into()),
        ("saved_views", "SavedView", "name! sort_field:string? sort_reverse:bool filter_rules!:[FilterRule]".into()),
        ("mail_accounts", "MailAccount", "name! imap_server! imap_port:int? username! password!".into()),
        ("mail_rules", "MailRule", "name! account!:int enabled:bool folder assign_tags:[int]".into()),
        ("share_links", "ShareLink", "document:int file_version".into()),
        ("users", "User", "username!".into()),
        ("documents", "Document", document.into()),
    ];
    let bulk = "all:bool filters:open";
    let mut schemas = json!({
        "FilterRule": object("rule_type!:int value:string?"),
        "CustomFieldInstanceRequest": object("field!:int value!:any"),
        "BulkEditRequest": object(&format!("{bulk} documents:[int] method! parameters:open")),
        "DeleteDocumentsRequest": object(&format!("{bulk} documents:[int]")),
        "BulkEditObjectsRequest": object(&format!("{bulk} objects:[int] object_type! operation!")),
        "TrashRequest": object("action! documents:[int]"),
        "NoteCreateRequestRequest": object("note!"),
        "PostDocumentRequest": object("document!:file title created tags:[int] correspondent:int?"),
    });
    schemas["CustomFieldInstanceRequest"]["properties"]["value"] = json!({"oneOf": [schema("string"), schema("int")]});

    let mut paths = json!({});
    let mut add = |method: &str, path: &str, query: &str, body: &str, reply: Value| {
        paths[path][method] = operation(path, query, body, reply);
    };
    for (kind, name, fields) in kinds {
        let (all, one) = (format!("/api/{kind}/"), format!("/api/{kind}/{{id}}/"));
        let (request, patch) = (format!("{name}Request"), format!("Patched{name}Request"));
        let (filters, selection, counted) =
            if kind == "documents" { (FILTERS, "fields:[string]", "") } else { ("", "", "document_count:int") };
        schemas[name] = object(&format!("id:int {counted} {fields}"));
        (schemas[&request], schemas[&patch]) = (object(&fields), object(&fields.replace('!', "")));
        add(
            "get",
            &all,
            &format!("page:int page_size:int {filters}"),
            "",
            object(&format!("count:int results:[{name}]")),
        );
        if kind != "documents" {
            add("post", &all, "", &request, schema(name));
        }
        add("get", &one, selection, "", schema(name));
        add("put", &one, "", &request, schema(name));
        add("patch", &one, "", &patch, schema(name));
        add("delete", &one, "", "", json!({}));
    }
    for (method, path, query, body) in [
        ("get", "/api/documents/{id}/notes/", "id:int", ""),
        ("post", "/api/documents/{id}/notes/", "id:int", "NoteCreateRequestRequest"),
        ("get", "/api/documents/{id}/thumb/", "", ""),
        ("get", "/api/documents/{id}/download/", "", ""),
        ("post", "/api/documents/bulk_edit/", "", "BulkEditRequest"),
        ("post", "/api/documents/delete/", "", "DeleteDocumentsRequest"),
        ("post", "/api/documents/post_document/", "", "PostDocumentRequest"),
        ("post", "/api/bulk_edit_objects/", "", "BulkEditObjectsRequest"),
        ("get", "/api/trash/", "page:int page_size:int", ""),
        ("post", "/api/trash/", "", "TrashRequest"),
        ("get", "/api/tasks/", "page:int page_size:int task_id", ""),
        ("get", "/api/profile/", "", ""),
        ("get", "/api/config/", "", ""),
        ("post", "/api/token/", "", ""),
    ] {
        add(method, path, query, body, json!({}));
    }
    let schemes = json!({"basic": {"type": "http", "scheme": "basic"}});
    let components = json!({"schemas": schemas, "securitySchemes": schemes});
    json!({"openapi": "3.0.3", "info": {"title": "Stand-in", "version": "10"}, "paths": paths, "components": components})
}
