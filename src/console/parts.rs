//! Small pieces that several pages share.

use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use maud::{Markup, html};

use crate::{call::Failure, openapi::harmless, store::Outcome};

/// What a colour says. The words beside it always say the same.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Info,
    Good,
    Warn,
    Bad,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
        }
    }
}

/// Text of an agent's or an upstream's. It can neither be markup nor reorder what stands around it.
pub fn foreign(text: &str) -> Markup {
    html! { bdi { (harmless(text)) } }
}

pub fn badge(tone: Tone, text: &str) -> Markup {
    html! { span.badge.(tone.class()) { (text) } }
}

pub fn notice(tone: Tone, lead: &str, rest: Markup) -> Markup {
    html! { div.notice.(tone.class()) { strong { (lead) } " " (rest) } }
}

/// The summary of a plan or a run, with its later sentences set lower.
pub fn headline(summary: &str) -> Markup {
    match summary.split_once(". ") {
        Some((first, rest)) => html! { h1 { (first) span.unseen { ". " } small { (rest) } } },
        None => html! { h1 { (summary) } },
    }
}

pub fn empty(lead: &str, rest: &str) -> Markup {
    html! { p.empty { strong { (lead) } (rest) } }
}

pub fn fact(name: &str, value: impl maud::Render) -> Markup {
    html! { div { dt { (name) } dd { (value) } } }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A failure's message, which begins in lower case and has no full stop, as a sentence.
pub fn sentence(failure: &Failure) -> String {
    let mut letters = failure.message.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).chain(['.']).collect()
}

/// As a distance from now, which needs no time zone. The exact time is its title.
pub fn moment(at: Timestamp) -> Markup {
    let ahead = at.duration_since(Timestamp::now()).as_secs();
    let minutes = usize::try_from((ahead.unsigned_abs() + 30) / 60).unwrap_or(usize::MAX);
    let span = match minutes {
        0 => "under a minute".into(),
        1..90 => counted(minutes, "minute"),
        90..2880 => counted((minutes + 30) / 60, "hour"),
        _ => counted(minutes / 1440, "day"),
    };
    let words = match (ahead > 0, minutes) {
        (true, _) => format!("in {span}"),
        (false, 0) => "just now".into(),
        (false, _) => format!("{span} ago"),
    };
    html! { time datetime=(format!("{at:.0}")) title=(at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()) { (words) } }
}

pub fn outcome_words(outcome: Outcome) -> (Tone, &'static str) {
    match outcome {
        Outcome::Running => (Tone::Info, "Running"),
        Outcome::Applied => (Tone::Good, "Applied"),
        Outcome::NoOp => (Tone::Plain, "No change"),
        Outcome::Partial => (Tone::Warn, "Partly applied"),
        Outcome::Indeterminate => (Tone::Bad, "Outcome unknown"),
        Outcome::Rejected => (Tone::Bad, "Not applied"),
    }
}

pub fn outcome(outcome: Outcome) -> Markup {
    let (tone, words) = outcome_words(outcome);
    badge(tone, words)
}

pub fn go_to(path: &str) -> Response {
    Redirect::to(path).into_response()
}

/// A link with those of the parameters that are not empty.
pub fn link(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    format!("{path}?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
}
