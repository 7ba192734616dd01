//! A stand-in for Paperless-ngx, traps included. `real.rs` holds it to the recordings of a real one.

mod description;
mod documents;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::response::Response;
pub use description::description;
use serde_json::{Value, json};

use super::merged;
use crate::support::{Mock, Received, json_reply, reply};

pub const TOKEN: &str = "0123456789abcdef0123456789abcdef01234567";
/// Is in the text of every document, and nowhere else.
pub const OCR: &str = "payable within thirty days";

pub struct Paperless {
    pub mock: Mock,
    archive: Arc<Mutex<Archive>>,
}

#[derive(Default)]
pub struct Archive {
    /// By the name of their collection, and by id.
    objects: BTreeMap<String, BTreeMap<u64, Value>>,
    last_ids: BTreeMap<String, u64>,
    clock: u64,
    pub is_down: bool,
}

impl Paperless {
    pub async fn start() -> Self {
        Self::describing(description()).await
    }

    pub async fn describing(description: Value) -> Self {
        let archive = Arc::new(Mutex::new(Archive::default()));
        let (shared, description) = (archive.clone(), description.to_string());
        let mock = Mock::start(move |request| {
            let mut archive = shared.lock().unwrap();
            match &*request.path {
                _ if archive.is_down => reply(503, &[], ""),
                "/api/schema/" => {
                    reply(200, &[("content-type", "application/vnd.oai.openapi+json")], description.clone())
                }
                _ => archive.answer(request),
            }
        });
        Self { mock: mock.await, archive }
    }

    /// With the tags Inbox (1), Finance (2), its child Bank (3) and Tax (4), one correspondent, one
    /// type, two custom fields, and this many documents in the inbox.
    pub async fn with_inbox(documents: u64) -> Self {
        let paperless = Self::start().await;
        paperless.archive().fill(documents);
        paperless
    }

    pub fn archive(&self) -> MutexGuard<'_, Archive> {
        self.archive.lock().unwrap()
    }

    pub fn document(&self, id: u64) -> Value {
        self.archive().all("documents")[&id].clone()
    }

    pub fn count(&self, kind: &str) -> usize {
        self.archive().all(kind).len()
    }

    /// The requests that were not reads, as `METHOD /path`.
    pub fn writes(&self) -> Vec<String> {
        let writes = self.mock.received().into_iter().filter(|request| !request.method.is_safe());
        writes.map(|request| format!("{} {}", request.method, request.path)).collect()
    }
}

fn detail(status: u16, text: &str) -> Response {
    json_reply(status, json!({"detail": text}))
}

/// What a new object has before its own fields.
fn blank(kind: &str) -> Option<Value> {
    let matching = json!({"match": "", "matching_algorithm": 1, "is_insensitive": true, "owner": 2});
    Some(match kind {
        "tags" => merged(matching, json!({"name": "", "color": "#a6cee3", "is_inbox_tag": false, "parent": null})),
        "correspondents" | "document_types" => merged(matching, json!({"name": ""})),
        "storage_paths" => merged(matching, json!({"name": "", "path": ""})),
        "custom_fields" => json!({"name": "", "data_type": "string", "extra_data": null}),
        "saved_views" => json!({"name": "", "sort_field": null, "sort_reverse": false, "filter_rules": [], "owner": 2}),
        "mail_accounts" => json!({"name": "", "imap_server": "", "imap_port": null, "username": "", "password": ""}),
        "mail_rules" => json!({"name": "", "account": null, "enabled": true, "folder": "INBOX", "assign_tags": []}),
        "share_links" => json!({"slug": "i5q1tOkdeD7Cgu05", "document": null, "file_version": "archive"}),
        _ => return None,
    })
}

/// Unknown keys are ignored in silence.
fn write_into(object: &mut Value, body: &Value) {
    for (key, value) in body.as_object().unwrap() {
        let number = value.as_str().filter(|_| key == "matching_algorithm").map(|text| text.parse::<u64>().unwrap());
        object.get_mut(key).into_iter().for_each(|own| *own = number.map_or_else(|| value.clone(), Value::from));
    }
}

/// A page, whose link names the host that Paperless believes it has.
fn page(request: &Received, items: Vec<Value>) -> Response {
    let number = |name, usual| request.parameter(name).map_or(usual, |text| text.parse::<usize>().unwrap());
    let (page, size, count) = (number("page", 1), number("page_size", 25), items.len());
    if page > 1 && (page - 1) * size >= count {
        return detail(404, "Invalid page.");
    }
    let mut link = url::Url::parse(&format!("http://paperless.example:8000{}", request.path)).unwrap();
    let pairs = request.pairs().into_iter().filter(|(name, _)| name != "page");
    link.query_pairs_mut().extend_pairs(pairs).append_pair("page", &(page + 1).to_string());
    let results: Vec<_> = items.into_iter().skip((page - 1) * size).take(size).collect();
    json_reply(200, json!({"count": count, "next": (page * size < count).then_some(link), "results": results}))
}

impl Archive {
    pub fn all(&mut self, kind: &str) -> &mut BTreeMap<u64, Value> {
        self.objects.entry(kind.into()).or_default()
    }

    fn insert(&mut self, kind: &str, object: Value) -> u64 {
        let id = *self.last_ids.entry(kind.into()).and_modify(|last| *last += 1).or_insert(1);
        self.all(kind).insert(id, merged(json!({"id": id}), object));
        id
    }

    pub fn create(&mut self, kind: &str, body: Value) -> u64 {
        let mut object = blank(kind).unwrap();
        write_into(&mut object, &body);
        self.insert(kind, object)
    }

    pub fn fill(&mut self, documents: u64) {
        self.create("tags", json!({"name": "Inbox", "is_inbox_tag": true}));
        self.create("tags", json!({"name": "Finance"}));
        self.create("tags", json!({"name": "Bank", "parent": 2}));
        self.create("tags", json!({"name": "Tax"}));
        self.create("correspondents", json!({"name": "Northwind Bank"}));
        self.create("document_types", json!({"name": "Invoice"}));
        self.create("custom_fields", json!({"name": "Reference"}));
        self.create(
            "custom_fields",
            json!({"name": "Paid", "data_type": "boolean", "extra_data": {"default_currency": "EUR"}}),
        );
        for number in 1..=documents {
            self.consume(&format!("Scan {number}"), &format!("Item {number}, {OCR}.\n").repeat(170));
        }
    }

    fn shown(&mut self, kind: &str, mut object: Value) -> Value {
        let id = object["id"].clone();
        let field = kind.trim_end_matches('s');
        let uses =
            |document: &&Value| document[field] == id || document[kind].as_array().is_some_and(|ids| ids.contains(&id));
        if matches!(kind, "tags" | "correspondents" | "document_types" | "storage_paths" | "custom_fields") {
            object["document_count"] = self.all("documents").values().filter(uses).count().into();
        }
        if let Some(password) = object.get_mut("password") {
            *password = "*".repeat(password.as_str().unwrap().len()).into();
        }
        object
    }

    fn answer(&mut self, request: &Received) -> Response {
        let segments: Vec<_> = request.path.trim_matches('/').split('/').skip(1).collect();
        let is_known = |kind: &&str| matches!(*kind, "documents" | "trash" | "tasks") || blank(kind).is_some();
        if !request.path.ends_with('/') || !segments.first().is_some_and(is_known) {
            return reply(302, &[("location", "/accounts/login/")], "");
        }
        if !matches!(request.header("accept"), Some("application/json; version=10")) {
            return detail(406, "Invalid version in \"Accept\" header.");
        }
        match request.header("authorization").and_then(|value| value.strip_prefix("Token ")) {
            Some(TOKEN) => {}
            Some(_) => return detail(401, "Invalid token."),
            None => return detail(401, "Authentication credentials were not provided."),
        }
        match segments[..] {
            ["documents" | "trash" | "tasks", ..] => self.answer_for_documents(request, &segments),
            [kind] => self.answer_for_collection(request, kind),
            [kind, id] => self.answer_for_object(request, kind, id.parse().unwrap()),
            _ => detail(404, "Not found."),
        }
    }

    fn answer_for_collection(&mut self, request: &Received, kind: &str) -> Response {
        if request.method == "GET" {
            let all = self.all(kind).clone();
            return page(request, all.into_values().map(|object| self.shown(kind, object)).collect());
        }
        let body = request.json();
        if body["name"].is_string() && self.all(kind).values().any(|other| other["name"] == body["name"]) {
            return json_reply(400, json!({"error": "Object violates owner / name unique constraint"}));
        }
        let id = self.create(kind, body);
        let object = self.all(kind)[&id].clone();
        let mut shown = self.shown(kind, object);
        shown.as_object_mut().unwrap().remove("document_count");
        json_reply(201, shown)
    }

    fn answer_for_object(&mut self, request: &Received, kind: &str, id: u64) -> Response {
        let Some(object) = self.all(kind).get_mut(&id) else { return detail(404, "No such object.") };
        if request.method == "DELETE" {
            self.all(kind).retain(|other, object| *other != id && object["parent"] != id);
            self.all("mail_rules").retain(|_, rule| kind != "mail_accounts" || rule["account"] != id);
            return reply(204, &[], "");
        }
        if request.method == "PATCH" {
            write_into(object, &request.json());
        }
        let object = object.clone();
        json_reply(200, self.shown(kind, object))
    }
}
