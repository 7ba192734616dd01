//! Plans and runs as a person reads them. Values are shown as JSON, so none can pose as a line.

use anstyle::{AnsiColor, Style};
use serde_json::Value;

use crate::{
    call::Failure,
    cli::{
        output::{self, Format},
        views::{cell, items},
    },
};

pub type Lines = Vec<(Style, String)>;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const OLD: Style = AnsiColor::Red.on_default();
const NEW: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default();

pub fn show(format: Format, result: &Value, view: fn(&Value) -> Lines) -> anyhow::Result<()> {
    if format.is_json() { output::print(result) } else { output::print_styled(&view(result)) }
}

pub fn show_plan(format: Format, shown: &Value) -> anyhow::Result<()> {
    show(format, shown, plan)?;
    let Some(id) = shown["plan"].as_str().filter(|_| !format.is_json()) else { return Ok(()) };
    output::print(format_args!("\nNothing was changed. To apply it, with the same flags: gatewright apply {id}"))
}

/// Shows a failure, with what it tells of a run or of stale fields.
pub fn fail(format: Format, cause: Failure) -> anyhow::Error {
    if !format.is_json() {
        output::print_styled(&failure(&cause)).ok();
    }
    format.fail(cause)
}

pub fn plan(plan: &Value) -> Lines {
    let mut lines = vec![(BOLD, cell(&plan["summary"]))];
    items(&plan["changes"]).for_each(|each| change(each, &mut lines));
    for left in items(&plan["left_out"]) {
        let [run, number, operation, why] = ["run", "change", "operation", "why"].map(|key| cell(&left[key]));
        lines.push((WARNING, format!("! left out: {run}:{number} {operation}: {why}")));
    }
    lines.extend(plan["preview"].as_str().into_iter().flat_map(|note| [(PLAIN, String::new()), (PLAIN, note.into())]));
    lines
}

/// The outcome of a run, with those of its changes that there is something to say of.
pub fn run(run: &Value) -> Lines {
    let [id, outcome, applied, total] = ["run", "outcome", "applied", "total"].map(|key| cell(&run[key]));
    let style = if matches!(&*outcome, "applied" | "no_op") { NEW } else { WARNING };
    let mut lines =
        vec![(PLAIN, String::new()), (style.bold(), format!("Run {id}: {outcome}, {applied} of {total} written"))];
    for key in ["summary", "label", "caller", "approved_by", "started", "forced", "undoes", "stopped"] {
        lines.extend(run.get(key).map(|value| (PLAIN, format!("{key}: {}", cell(value)))));
    }
    let is_routine = |key: &String| {
        matches!(&**key, "change" | "operation" | "outcome" | "status" | "content_type" | "headers" | "body")
    };
    let telling = |each: &&Value| {
        each["outcome"] != "applied" || !each.as_object().into_iter().flatten().all(|(key, _)| is_routine(key))
    };
    items(&run["changes"]).filter(telling).for_each(|each| change(each, &mut lines));
    lines
}

fn failure(failure: &Failure) -> Lines {
    let details = Value::Object((*failure.details).clone());
    let mut lines = if details.get("outcome").is_some() { run(&details) } else { Lines::new() };
    for stale in items(&details["fields"]).filter(|stale| stale.is_object()) {
        let (change, field) = (cell(&stale["change"]), cell(&stale["field"]));
        lines.push((WARNING, format!("! change {change}: {field} is {}, not {}", stale["found"], stale["expected"])));
    }
    let faults = items(&details["faults"]).filter(|fault| fault.is_object());
    lines.extend(faults.map(|fault| (WARNING, format!("! change {}: {}", fault["change"], cell(&fault["message"])))));
    lines
}

fn change(change: &Value, lines: &mut Lines) {
    let request = &change["request"];
    let what = match request.get("url") {
        Some(url) => format!("{} {}", cell(&request["method"]), cell(url)),
        None => cell(&change["operation"]),
    };
    let state = change["outcome"].as_str().or((change["no_op"] == true).then_some("changes nothing"));
    let state = state.map(|state| format!(" ({state})")).unwrap_or_default();
    lines.extend([(PLAIN, String::new()), (BOLD, format!("{}. {what}{state}", change["change"]))]);
    for key in ["reason", "confidence", "id", "also_changed", "undoes", "undone", "erased"] {
        lines.extend(change.get(key).map(|value| (QUIET, format!("   {}: {value}", key.replace('_', " ")))));
    }
    items(&change["diff"]).for_each(|line| field(line, lines));
    for other in items(&change["stored_otherwise"]) {
        lines.push((
            WARNING,
            format!("   ! {} was sent as {} and stored as {}", cell(&other["field"]), other["sent"], other["stored"]),
        ));
    }
    for key in ["now", "skipped", "still_there", "forced_over"] {
        lines.extend(change.get(key).map(|value| (WARNING, format!("   ! {}: {value}", key.replace('_', " ")))));
    }
    let undo = &change["undo"];
    for gap in items(&undo["cannot_be_undone"]) {
        let part = gap["field"].as_str().unwrap_or("this");
        lines.push((WARNING, format!("   ! {part} cannot be undone: {}", cell(&gap["why"]))));
    }
    if let Some(condition) = undo["only_if"].as_str() {
        lines.push((
            QUIET,
            format!("   undo: delete it, only if {condition}; dependants: {}", cell(&undo["dependants"])),
        ));
    }
}

fn field(line: &Value, lines: &mut Lines) {
    let name = cell(&line["field"]);
    let named = |value: &Value| match line["names"].get(cell(value)) {
        Some(known) => format!("{value} ({known})"),
        None => value.to_string(),
    };
    let shown = |value: &Value| match value.as_array() {
        Some(list) => format!("[{}]", list.iter().map(named).collect::<Vec<_>>().join(", ")),
        None => named(value),
    };
    if line.get("added").or(line.get("removed")).is_some() {
        lines.extend(items(&line["removed"]).map(|item| (OLD, format!("   - {name}: loses {}", named(item)))));
        lines.extend(items(&line["added"]).map(|item| (NEW, format!("   + {name}: gains {}", named(item)))));
        if line.get("added").is_none() {
            lines.push((PLAIN, format!("     {name}: becomes {}", shown(&line["after"]))));
        }
        return;
    }
    let left_out = if line["left_out"] == true { " (left out of the request)" } else { "" };
    lines.extend(line.get("before").map(|before| (OLD, format!("   - {name}: {}{left_out}", shown(before)))));
    if !line["after"].is_null() || line.get("before").is_none() {
        lines.push((NEW, format!("   + {name}: {}", shown(&line["after"]))));
    }
}
