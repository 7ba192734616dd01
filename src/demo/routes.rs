//! The help desk over HTTP, as `openapi.yaml` describes it.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    response::{IntoResponse, Response},
    routing::{MethodRouter, get},
};
use http::{StatusCode, Uri, header::CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::{
    DESCRIPTION,
    desk::{Comment, Desk, Id, Label, Person, Priority, Record, Refusal, Row, Status, Ticket},
};

type Fields = Json<Map<String, Value>>;

#[derive(Clone)]
struct Shared(Arc<Mutex<Desk>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Desk> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn router(desk: Desk) -> Router {
    Router::new()
        .route("/openapi.yaml", get(async || ([(CONTENT_TYPE, "application/yaml")], DESCRIPTION)))
        .route("/tickets", get(list_tickets).post(create::<Ticket>))
        .route("/tickets/{id}", editable::<Ticket>())
        .route("/comments", get(list_comments).post(create::<Comment>))
        .route("/comments/{id}", editable::<Comment>())
        .route("/labels", get(list::<Label>).post(create::<Label>))
        .route("/labels/{id}", editable::<Label>())
        .route("/people", get(list::<Person>))
        .route("/people/{id}", get(retrieve::<Person>))
        .with_state(Shared(Arc::new(Mutex::new(desk))))
}

fn editable<R: Record>() -> MethodRouter<Shared> {
    get(retrieve::<R>).patch(update::<R>).delete(delete::<R>)
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Self::NotFound(..) => StatusCode::NOT_FOUND,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(json!({"detail": self.to_string()}))).into_response()
    }
}

async fn retrieve<R: Record>(State(desk): State<Shared>, Path(id): Path<Id>) -> Result<Json<Row<R>>, Refusal> {
    desk.lock().get(id).map(Json)
}

async fn create<R: Record>(State(desk): State<Shared>, Json(fields): Fields) -> Result<Response, Refusal> {
    Ok((StatusCode::CREATED, Json(desk.lock().create::<R>(fields)?)).into_response())
}

async fn update<R: Record>(
    State(desk): State<Shared>,
    Path(id): Path<Id>,
    Json(changes): Fields,
) -> Result<Json<Row<R>>, Refusal> {
    desk.lock().update(id, changes).map(Json)
}

async fn delete<R: Record>(State(desk): State<Shared>, Path(id): Path<Id>) -> Result<StatusCode, Refusal> {
    desk.lock().delete::<R>(id).map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    q: String,
    page: Option<NonZeroUsize>,
    page_size: Option<NonZeroUsize>,
}

#[derive(Serialize)]
struct Page<R> {
    count: usize,
    next: Option<String>,
    results: Vec<Row<R>>,
}

impl Listing {
    fn page_of<R: Record>(&self, desk: &Shared, uri: &Uri, wanted: impl Fn(&R) -> bool) -> Json<Page<R>> {
        let page = self.page.map_or(1, NonZeroUsize::get);
        let size = self.page_size.map_or(10, NonZeroUsize::get).min(100);
        let q = self.q.to_lowercase();
        let mentions_q = |record: &R| record.texts().iter().any(|text| text.to_lowercase().contains(&q));

        let mut desk = desk.lock();
        let found: Vec<_> =
            R::table(&mut desk).rows().filter(|row| wanted(&row.record) && mentions_q(&row.record)).collect();
        let next = (page.saturating_mul(size) < found.len()).then(|| link_to_page(uri, page + 1));
        let results = found.chunks(size).nth(page - 1).unwrap_or_default().iter().copied().cloned().collect();
        Json(Page { count: found.len(), next, results })
    }
}

fn link_to_page(uri: &Uri, page: usize) -> String {
    let filters = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).filter(|(name, _)| name != "page");
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!("{}?{}", uri.path(), query.extend_pairs(filters).append_pair("page", &page.to_string()).finish())
}

async fn list<R: Record>(State(desk): State<Shared>, uri: Uri, Query(listing): Query<Listing>) -> Json<Page<R>> {
    listing.page_of(&desk, &uri, |_| true)
}

#[derive(Deserialize)]
struct TicketFilter {
    status: Option<Status>,
    priority: Option<Priority>,
    assignee: Option<Id>,
    label: Option<Id>,
}

async fn list_tickets(
    State(desk): State<Shared>,
    uri: Uri,
    Query(listing): Query<Listing>,
    Query(filter): Query<TicketFilter>,
) -> Json<Page<Ticket>> {
    listing.page_of(&desk, &uri, |ticket: &Ticket| {
        filter.status.is_none_or(|status| status == ticket.status)
            && filter.priority.is_none_or(|priority| priority == ticket.priority)
            && filter.assignee.is_none_or(|id| Some(id) == ticket.assignee)
            && filter.label.is_none_or(|id| ticket.labels.contains(&id))
    })
}

#[derive(Deserialize)]
struct CommentFilter {
    ticket: Option<Id>,
}

async fn list_comments(
    State(desk): State<Shared>,
    uri: Uri,
    Query(listing): Query<Listing>,
    Query(filter): Query<CommentFilter>,
) -> Json<Page<Comment>> {
    listing.page_of(&desk, &uri, |comment: &Comment| filter.ticket.is_none_or(|id| id == comment.ticket))
}
