//! The frame around every page.

use axum::response::{Html, IntoResponse, Response};
use http::header;
use maud::{DOCTYPE, Markup, html};

use super::Visitor;

/// Without a visitor it has no navigation, as for sign-in and consent.
pub(super) fn page(title: &str, visitor: Option<&Visitor>, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Gatewright" }
                link rel="stylesheet" href="/console/style.css";
            }
            body {
                header {
                    a href="/console" { "Gatewright" }
                    @if let Some(visitor) = visitor.filter(|visitor| visitor.identity.is_some()) {
                        form method="post" action="/console/sign-out" { (visitor.csrf) button { "Sign out" } }
                    }
                }
                main.narrow[visitor.is_none()] { h1 { (title) } (body) }
            }
        }
    };
    Html(document.into_string()).into_response()
}

pub(super) async fn stylesheet() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("style.css"))
}
