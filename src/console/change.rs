//! One change of a plan or a run, as a diff. Nothing of it is cut: a person approves what they see.

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

use super::parts::{self, Tone, badge, foreign, notice};
use crate::{call::plain, store::Outcome};

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> Markup {
    foreign(&plain(value))
}

/// Whether some or all of it cannot be undone.
pub fn is_final(change: &Value) -> bool {
    change["undo"]["reversible"] == false
}

/// Whether an undo covers some of its fields. Only a plan shows the undo's request.
pub fn is_partly_final(change: &Value) -> bool {
    items(&change["undo"]["cannot_be_undone"]).iter().any(|gap| gap.get("field").is_some())
        && (change["undo"].get("request").is_some() || change.get("outcome").is_some())
}

/// `with_host` is for a gateway with several targets, where a path alone does not say which is meant.
pub fn card(change: &Value, with_host: bool) -> Markup {
    let (request, diff, undo) = (&change["request"], items(&change["diff"]), &change["undo"]);
    // A diff tells neither of an action nor of a header, which may change what a request means.
    let has_header = request["headers"].as_object().is_some_and(|all| all.keys().any(|name| name != "content-type"));
    let shows_request = change["no_op"] != true && (diff.is_empty() || has_header);
    html! {
        article.change.final[is_final(change)] id={ "change-" (change["change"]) } {
            header.line {
                h2 { span { (change["change"]) } code { (address(change, with_host)) } }
                (badges(change))
            }
            @if let Some(reason) = change.get("reason") {
                p {
                    span.muted { "The agent’s reason: " } (text(reason))
                    @if let Some(confidence) = change.get("confidence") {
                        " " small { "(confidence " (text(confidence)) ")" }
                    }
                }
            }
            @if !diff.is_empty() {
                dl.diff { @for line in diff { dt { (text(&line["field"])) } dd { (field(line)) } } }
            }
            (warnings(change))
            @if !request.is_null() {
                details open[shows_request] {
                    summary { "Exact request" @if undo.get("request").is_some() { " and its undo" } }
                    pre { (foreign(&format!("{request:#}"))) }
                    @if let Some(request) = undo.get("request") { pre { (foreign(&format!("{request:#}"))) } }
                    @if let Some(condition) = undo.get("only_if") {
                        p { small { "It is undone only if " (text(condition)) "." } }
                    }
                }
            }
        }
    }
}

fn address(change: &Value, with_host: bool) -> Markup {
    let request = &change["request"];
    let (Some(method), Some(url)) = (request["method"].as_str(), request["url"].as_str()) else {
        return text(&change["operation"]);
    };
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (host, path) = url.split_at(url.find('/').unwrap_or(0));
    html! { b { (method) } " " @if with_host { span.muted { (host) } } (foreign(path)) }
}

fn badges(change: &Value) -> Markup {
    html! {
        @if change["no_op"] == true { (badge(Tone::Plain, "Changes nothing")) }
        @else if is_partly_final(change) { (badge(Tone::Bad, "Cannot be undone in full")) }
        @else if is_final(change) { (badge(Tone::Bad, "Cannot be undone")) }
        @else if change["undo"]["reversible"] == true { (badge(Tone::Plain, "Can be undone")) }
        @if change["undone"] == true { (badge(Tone::Info, "Rolled back")) }
        @else if let Ok(outcome) = Outcome::deserialize(&change["outcome"]) { (parts::outcome(outcome)) }
    }
}

fn warnings(change: &Value) -> Markup {
    const REMARKS: [(&str, &str); 4] = [
        ("skipped", "Skipped:"),
        ("also_changed", "The upstream also changed:"),
        ("forced_over", "Forced over:"),
        ("now", "A read now shows:"),
    ];
    html! {
        @for gap in items(&change["undo"]["cannot_be_undone"]) {
            (notice(Tone::Bad, "No undo:", html! {
                @if let Some(name) = gap.get("field") { code { (text(name)) } ": " }
                (text(&gap["why"]))
            }))
        }
        @for other in items(&change["stored_otherwise"]) {
            (notice(Tone::Warn, "Stored otherwise:", html! {
                code { (text(&other["field"])) } " was sent as " code { (foreign(&other["sent"].to_string())) }
                " and stored as " code { (foreign(&other["stored"].to_string())) }
            }))
        }
        @for (key, lead) in REMARKS {
            @if let Some(value) = change.get(key) { (notice(Tone::Plain, lead, listed(value))) }
        }
        @if change["still_there"] == true { (notice(Tone::Warn, "Still there:", html! { "it can still be read." })) }
        @if change["erased"] == true { (notice(Tone::Plain, "Pruned:", html! { "its values were erased." })) }
    }
}

fn listed(value: &Value) -> Markup {
    let Value::Array(list) = value else { return text(value) };
    foreign(&list.iter().map(plain).collect::<Vec<_>>().join(", "))
}

fn field(line: &Value) -> Markup {
    let named = |value: &Value| {
        html! { @if let Some(name) = line["names"].get(&*plain(value)) { " " i { (text(name)) } } }
    };
    let shown = |value: &Value| match value {
        Value::Array(list) if !list.is_empty() => html! {
            "[" @for (place, item) in list.iter().enumerate() {
                @if place > 0 { ", " } (foreign(&spelt(item))) (named(item))
            } "]"
        },
        _ => html! { (foreign(&spelt(value))) (named(value)) },
    };
    let (before, after) = (line.get("before"), &line["after"]);
    let (old, new) = match (before, after) {
        _ if line.get("added").or(line.get("removed")).is_some() => {
            let members = |key: &str, verb: &str| -> Vec<_> {
                items(&line[key]).iter().map(|item| html! { i { (verb) } " " (shown(item)) }).collect()
            };
            (members("removed", "loses"), members("added", "gains"))
        }
        (Some(before @ Value::String(_)), Value::String(_)) => {
            let [old, new] = marked(&spelt(before), &spelt(after));
            (vec![html! { (old) (named(before)) }], vec![html! { (new) (named(after)) }])
        }
        (Some(before), Value::Null) if line["left_out"] == true => {
            (vec![html! { (shown(before)) " " i { "left out of the request" } }], Vec::new())
        }
        (Some(before), Value::Null) => (vec![shown(before)], Vec::new()),
        _ => (before.map(shown).into_iter().collect(), vec![shown(after)]),
    };
    html! {
        @for value in old { del.bad { span.unseen { "before: " } (value) } }
        @for value in new { ins.good { span.unseen { "after: " } (value) } }
    }
}

/// A text keeps its quotes, so that `"1"` is not `1`, and its line breaks.
fn spelt(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), |text| format!("\"{text}\""))
}

/// Marks the part in which two long texts differ.
fn marked(before: &str, after: &str) -> [Markup; 2] {
    const LEAST_IN_COMMON: usize = 12;
    fn common(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(letter, _)| letter.len_utf8()).sum()
    }
    let start = common(before.chars(), after.chars());
    let end = common(before[start..].chars().rev(), after[start..].chars().rev());
    [before, after].map(|text| {
        if start + end < LEAST_IN_COMMON {
            return foreign(text);
        }
        let (head, rest) = text.split_at(start);
        let (middle, tail) = rest.split_at(rest.len() - end);
        let part = crate::openapi::harmless;
        html! { bdi { (part(head)) mark { (part(middle)) } (part(tail)) } }
    })
}
