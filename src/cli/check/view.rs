//! The report of `check` as a person reads it.

use serde::Serialize;
use serde_json::json;

use super::{Offer, Report};
use crate::cli::{
    output::{one_line, table},
    views::cell,
};

pub(super) fn of(report: &Report) -> String {
    let mut parts = vec![format!("Gateway {}, with writes {}\n", one_line(&report.gateway), word(report.writes))];
    for target in &report.targets {
        match &target.offer {
            Some(offer) => parts.extend(offer_parts(&target.name, offer)),
            None => parts.push(format!("Target {} does not load\n", target.name)),
        }
    }
    let tools = report.tools.iter().map(|tool| [tool.name.clone(), word(tool.read_only), word(tool.bytes)]);
    parts.push(table(&["tool", "read-only", "bytes"], tools));
    parts.extend(report.warnings.iter().map(|warning| format!("warning: {warning}\n")));
    parts.join("\n").trim_end().into()
}

fn offer_parts(name: &str, offer: &Offer) -> Vec<String> {
    let Offer { title, version, base_url, sign_in, operations, offered, effects, guesses, problems } = offer;
    let [api, base_url, sign_in] = [&format!("{title} {version}"), base_url, sign_in].map(|text| one_line(text));
    let counts = effects.iter().map(|(effect, count)| [word(effect), word(count.offered), word(count.withheld)]);
    let mut parts = vec![
        format!(
            "Target {name}: {api}\n  at {base_url}\n  sign-in: {sign_in}\n  {offered} of {operations} operations\n"
        ),
        table(&["effect", "offered", "withheld"], counts),
    ];
    if !guesses.is_empty() {
        let rows = guesses.iter().map(|guess| [guess.operation.clone(), word(guess.effect), guess.why.clone()]);
        parts.push("Guessed effects, which a rule in policy.effects can correct:\n".into());
        parts.push(table(&["operation", "effect", "why"], rows));
    }
    if !problems.is_empty() {
        let rows = problems.iter().map(|problem| [word(&problem.operation), problem.problem.clone()]);
        parts.push("Faults in the description:\n".into());
        parts.push(table(&["operation", "problem"], rows));
    }
    parts
}

fn word(value: impl Serialize) -> String {
    cell(&json!(value))
}
