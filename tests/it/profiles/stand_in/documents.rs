//! The stand-in's documents, with their notes, uploads and trash.

use axum::response::Response;
use serde_json::{Value, json};

use super::{Archive, detail, page, write_into};
use crate::support::{Received, json_reply, reply};

/// Only the last `fields` counts, and a name that no field has is ignored.
fn with_fields(request: &Received, mut document: Value) -> Value {
    if let Some((_, fields)) = request.pairs().into_iter().rfind(|(name, _)| name == "fields") {
        document.as_object_mut().unwrap().retain(|key, _| fields.split(',').any(|field| field == key));
    }
    document
}

fn numbers(list: &Value) -> Vec<u64> {
    list.as_array().unwrap().iter().map(|id| id.as_u64().unwrap()).collect()
}

/// A part's file name, if it has one, and its text.
fn part(request: &Received, name: &str) -> Option<(Option<String>, String)> {
    let boundary = format!("\r\n--{}", request.header("content-type")?.split_once("boundary=")?.1);
    let body = String::from_utf8_lossy(&request.body);
    let mut parts = body.split(&boundary).filter_map(|part| part.split_once("\r\n\r\n"));
    let (head, text) = parts.find(|(head, _)| head.contains(&format!("; name=\"{name}\"")))?;
    Some((head.split_once("filename=\"").and_then(|(_, rest)| rest.split('"').next()).map(Into::into), text.into()))
}

impl Archive {
    fn now(&mut self) -> String {
        self.clock += 1;
        format!("2027-01-04T01:07:51.{:06}Z", self.clock)
    }

    fn inbox_tags(&mut self) -> Vec<u64> {
        self.all("tags").iter().filter(|(_, tag)| tag["is_inbox_tag"] == true).map(|(id, _)| *id).collect()
    }

    pub fn consume(&mut self, title: &str, content: &str) -> u64 {
        let (now, tags) = (self.now(), self.inbox_tags());
        let document = json!({
            "correspondent": null, "document_type": null, "storage_path": null, "title": title, "content": content,
            "tags": tags, "created": "2025-01-15", "modified": now, "added": now, "deleted_at": null,
            "archive_serial_number": null, "original_file_name": "scan.txt", "duplicate_documents": [], "owner": 2,
            "notes": [], "custom_fields": [],
        });
        self.insert("documents", document)
    }

    /// A tag and its ancestors.
    fn line(&mut self, tag: u64) -> Vec<u64> {
        std::iter::successors(Some(tag), |id| self.all("tags").get(id)?["parent"].as_u64()).collect()
    }

    /// A child brings its ancestors, and goes with any of them that the new list lacks.
    pub fn edit(&mut self, id: u64, mut body: Value) {
        if let Some(wanted) = body.get("tags").map(numbers) {
            let mut removed = numbers(&self.all("documents")[&id]["tags"]);
            removed.retain(|tag| !wanted.contains(tag));
            let mut tags: Vec<_> = wanted.iter().flat_map(|tag| self.line(*tag)).collect();
            tags.retain(|tag| !self.line(*tag).iter().any(|ancestor| removed.contains(ancestor)));
            tags.sort_unstable();
            tags.dedup();
            body["tags"] = tags.into();
        }
        body["modified"] = self.now().into();
        write_into(self.all("documents").get_mut(&id).unwrap(), &body);
    }

    /// A filter that it does not know, or whose value makes no sense, lets everything through.
    fn list(&mut self, request: &Received) -> Response {
        let inbox = self.inbox_tags();
        let filters = request.pairs();
        let passes = |document: &&Value| {
            let (tags, text) = (numbers(&document["tags"]), |field: &str| document[field].as_str().unwrap());
            filters.iter().all(|(name, value)| match (&**name, &**value) {
                ("text", _) => text("content").contains(value),
                ("title__icontains", _) => text("title").to_lowercase().contains(&value.to_lowercase()),
                ("tags__id__all", _) => value.split(',').all(|id| id.parse().ok().is_none_or(|id| tags.contains(&id))),
                ("correspondent__id", _) => document["correspondent"].as_u64() == value.parse().ok(),
                ("correspondent__isnull", "true") => document["correspondent"].is_null(),
                ("is_in_inbox", "true") => tags.iter().any(|tag| inbox.contains(tag)),
                ("is_tagged", "true" | "false") => tags.is_empty() == (value == "false"),
                ("added__lte", _) => text("added") <= &**value,
                _ => true,
            })
        };
        let mut found: Vec<_> = self.all("documents").values().filter(passes).collect();
        if request.parameter("ordering").as_deref() == Some("-added,-id") {
            found.sort_by_key(|document| std::cmp::Reverse((document["added"].as_str(), document["id"].as_u64())));
        }
        page(request, found.into_iter().map(|document| with_fields(request, document.clone())).collect())
    }

    fn upload(&mut self, request: &Received) -> Response {
        let Some((Some(file), content)) = part(request, "document") else {
            return detail(400, "No file was submitted.");
        };
        let title = part(request, "title").map_or(file.clone(), |(_, title)| title);
        let task_id = format!("6df9f129-945a-40bd-bb33-{:012}", self.all("tasks").len());
        let input = json!({"title": title, "filename": file, "content": content});
        self.insert(
            "tasks",
            json!({"task_id": task_id, "status": "pending", "input_data": input, "result_data": null}),
        );
        json_reply(200, task_id.into())
    }

    /// A task moves on by one state each time that it is read.
    fn tasks(&mut self, request: &Received) -> Response {
        let wanted = request.parameter("task_id");
        let mut tasks: Vec<_> = self.all("tasks").values().cloned().collect();
        tasks.retain(|task| wanted.as_ref().is_none_or(|id| task["task_id"] == **id));
        for task in &mut tasks {
            let input = |name: &str| task["input_data"][name].as_str().unwrap();
            (task["status"], task["result_data"]) = match task["status"].as_str().unwrap() {
                "pending" => ("started".into(), Value::Null),
                "started" if input("filename").ends_with(".pdf") => {
                    ("failure".into(), json!({"error_message": "not a PDF"}))
                }
                "started" => ("success".into(), json!({"document_id": self.consume(input("title"), input("content"))})),
                _ => continue,
            };
            self.all("tasks").insert(task["id"].as_u64().unwrap(), task.clone());
        }
        page(request, tasks)
    }

    fn shift(&mut self, id: u64, from: &str, to: &str) {
        let document = self.all(from).remove(&id).unwrap();
        self.all(to).insert(id, document);
    }

    pub(super) fn answer_for_documents(&mut self, request: &Received, segments: &[&str]) -> Response {
        let id = segments.get(1).and_then(|id| id.parse::<u64>().ok());
        let document = id.and_then(|id| self.all("documents").get(&id).cloned());
        match (request.method.as_str(), segments, id.zip(document)) {
            ("GET", ["documents"], _) => self.list(request),
            ("POST", ["documents", "post_document"], _) => self.upload(request),
            ("POST", ["documents", "bulk_edit" | "delete"], _) => json_reply(200, json!({"result": "OK"})),
            ("GET", ["tasks"], _) => self.tasks(request),
            ("GET", ["trash"], _) => page(request, self.all("trash").values().cloned().collect()),
            ("POST", ["trash"], _) => {
                let body = request.json();
                let to = if body["action"] == "restore" { "documents" } else { "gone" };
                let all = || self.all("trash").keys().copied().collect();
                let ids: Vec<_> = body.get("documents").map_or_else(all, numbers);
                ids.iter().for_each(|id| self.shift(*id, "trash", to));
                json_reply(200, json!({"result": "OK", "doc_ids": ids}))
            }
            (_, _, None) => detail(404, "No Document matches the given query."),
            ("GET", [_, _], Some((_, document))) => json_reply(200, with_fields(request, document)),
            ("PATCH", [_, _], Some((id, _))) => {
                self.edit(id, with_fields(request, request.json()));
                json_reply(200, with_fields(request, self.all("documents")[&id].clone()))
            }
            ("DELETE", [_, _], Some((id, _))) => {
                self.shift(id, "documents", "trash");
                reply(204, &[], "")
            }
            ("GET", [.., "notes"], Some((_, document))) => json_reply(200, document["notes"].clone()),
            ("POST", [.., "notes"], Some((id, document))) => {
                let mut notes = document["notes"].as_array().unwrap().clone();
                notes.push(json!({"id": notes.len() + 1, "note": request.json()["note"]}));
                self.edit(id, json!({"notes": notes}));
                json_reply(200, notes.into())
            }
            ("GET", [.., "thumb"], _) => reply(200, &[("content-type", "image/webp")], &b"RIFF\0\xff\0\0WEBP"[..]),
            ("GET", [.., "download"], _) => reply(200, &[("content-type", "application/pdf")], vec![0xff; 5000]),
            _ => detail(405, "Method not allowed."),
        }
    }
}
