//! The frame around every page.

use axum::response::{Html, IntoResponse, Response};
use http::header;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Visitor;
use crate::manifest::{Access, Role};

const MARK: &str = include_str!("mark.svg");

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Plans,
    Journal,
    Targets,
    Clients,
    Credentials,
}

const SECTIONS: [(Section, &str, &str); 5] = [
    (Section::Plans, "Plans", "/console/plans"),
    (Section::Journal, "Journal", "/console/journal"),
    (Section::Targets, "Targets", "/console/targets"),
    (Section::Clients, "Clients", "/console/clients"),
    (Section::Credentials, "Credentials", "/console/credentials"),
];

/// A page under its title. Without a visitor it has no navigation, as for sign-in and consent.
pub(super) fn page(title: &str, visitor: Option<&Visitor>, body: Markup) -> Response {
    frame(title, visitor, None, html! { h1 { (title) } (body) })
}

impl Visitor {
    /// A page of a section, which brings its own heading.
    pub(super) fn page(&self, section: Section, title: &str, body: Markup) -> Response {
        frame(title, Some(self), Some(section), body)
    }

    /// The sections that they may open, each with its title and its path.
    pub(super) fn sections(&self) -> impl Iterator<Item = (Section, &'static str, &'static str)> {
        let writes = self.person.role >= Role::Write;
        let has_own = self.gateway.personal_targets(&self.person.caller(Access::Read)).next().is_some();
        SECTIONS.into_iter().filter(move |(section, ..)| match section {
            Section::Plans | Section::Journal => writes,
            Section::Targets | Section::Clients => true,
            Section::Credentials => has_own,
        })
    }

    fn navigation(&self, current: Option<Section>) -> Markup {
        html! {
            nav aria-label="Console" {
                @for (section, title, path) in self.sections() {
                    a href=(path) aria-current=[(Some(section) == current).then_some("page")] { (title) }
                }
            }
            @if self.identity.is_some() {
                form method="post" action="/console/sign-out" {
                    (self.csrf) bdi { (self.person.name) } button.slim { "Sign out" }
                }
            }
        }
    }
}

fn frame(title: &str, visitor: Option<&Visitor>, section: Option<Section>, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Gatewright" }
                link rel="stylesheet" href="/console/style.css";
                link rel="icon" href="/console/mark.svg";
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top { div {
                    a.brand href="/console" {
                        (PreEscaped(MARK)) "Gatewright"
                        @if let Some(visitor) = visitor { " " span { (visitor.gateway.manifest().metadata.name) } }
                    }
                    @if let Some(visitor) = visitor { (visitor.navigation(section)) }
                } }
                main #main .narrow[visitor.is_none()] { (body) }
            }
        }
    };
    Html(document.into_string()).into_response()
}

pub(super) async fn stylesheet() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("style.css"))
}

pub(super) async fn mark() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "image/svg+xml")], MARK)
}
