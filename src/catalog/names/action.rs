//! An action's name: a verb, what it acts on below the resource, and whose the resource is.

use super::verbs::{self, READING, is_order};
use crate::{
    catalog::{
        template::{Outline, Step},
        words::{Vocabulary, singular, words},
    },
    openapi::Operation,
};

/// Words that are about a collection, so that the name need not say so.
const COLLECTIVE: Vocabulary = Vocabulary("bulk batch all many search count autocomplete import me self current");

/// Words that pick some of a collection, and so stand before its name.
const PICKING: Vocabulary =
    Vocabulary("active available default latest new pending popular primary private public recent top upcoming");

/// The action's name, and then the shorter and looser forms that it also answers to.
pub fn forms(operation: &Operation, outline: &Outline<'_>, anchor: Option<usize>) -> Vec<String> {
    let (above, own, below) = match anchor {
        Some(at) => (&outline.steps[..at], outline.steps.get(at), &outline.steps[at + 1..]),
        None => (&[][..], None, &[][..]),
    };
    let (exact, short) = match own {
        Some(own) if !below.is_empty() => {
            let short = below_resource(operation, outline, below);
            (with_level(&short, own, below, outline.is_procedure), short)
        }
        _ => on_resource(operation, outline, own),
    };
    // The bare verb is for a POST to the same path, and a short form of the PUT's name until there is one.
    let method = if operation.method == "PUT" && below.last().is_some_and(is_order) { "put_" } else { "" };
    let mut name = format!("{method}{exact}{}", owners(outline, above, anchor.is_some()));
    if let Some(version) = outline.version.filter(|version| version.contains(['a', 'b', 'p'])) {
        name = format!("{name}_{}", words(version).join("_"));
    }
    let (verb, object) = short.split_at(short.find('_').unwrap_or(short.len()));
    let synonyms: &[&str] = match verb {
        "replace" | "post" | "edit" => &["update"],
        "add" => &["create"],
        "run" if object.is_empty() => &["create"],
        "get" => &["retrieve", "list"],
        "retrieve" => &["get"],
        _ => &[],
    };
    let synonyms = synonyms.iter().map(|verb| format!("{verb}{object}"));
    let as_in_path = below.last().filter(|step| !step.is_item()).map(|step| step.words.join("_"));
    let as_in_path = as_in_path.filter(|_| below.len() == 1);
    [name, exact, short.clone()].into_iter().chain(synonyms).chain(as_in_path).collect()
}

/// The exact and the short name of an operation on the resource itself.
fn on_resource(operation: &Operation, outline: &Outline<'_>, own: Option<&Step<'_>>) -> (String, String) {
    let is_item = own.map_or(!outline.leading.is_empty(), Step::is_item);
    let is_many = !is_item && own.is_some_and(Step::is_collection);
    let verb = verbs::of_method(operation, is_item, is_many);
    let changes = matches!(&*verb, "delete" | "update" | "replace" | "head" | "options");
    let short = match (&*verb, own) {
        ("create", Some(own)) if verbs::is_procedure(own) => "run".into(),
        _ if changes && is_many => format!("{verb}_many"),
        (_, None) if !is_item => format!("{verb}_root"),
        _ => verb,
    };
    // `/profile` and `/profile/{id}` have no `_many` to tell them apart.
    let is_doubtful = |own: &Step<'_>| changes && !own.is_countable();
    let mark = own.and_then(|own| by_variable(own, is_doubtful(own)));
    (short.clone() + &mark.unwrap_or_default(), short)
}

fn below_resource(operation: &Operation, outline: &Outline<'_>, below: &[Step<'_>]) -> String {
    let Some((last, between)) = below.split_last() else { return String::new() };
    let mark = |step: &Step<'_>| by_variable(step, true).filter(|_| !step.is_plural()).unwrap_or_default();
    let mut parts: Vec<_> = between.iter().map(|step| step.noun(step.is_item()) + &mark(step)).collect();
    let only_reads = READING.has(&last.words[0]);
    let is_own_verb = match operation.method.as_str() {
        "GET" | "POST" if outline.is_procedure => true,
        "GET" => only_reads,
        "POST" | "PUT" => is_order(last),
        "DELETE" => last.words == ["delete"] && !between.is_empty(),
        _ => false,
    };
    if is_own_verb {
        parts.insert(0, last.noun(false));
    } else {
        let verb = match verbs::of_method(operation, last.is_item(), last.is_collection()) {
            verb if verb == "create" && only_reads => "post".into(),
            verb => verb,
        };
        parts.push(last.noun(last.is_item() || (matches!(&*verb, "create" | "add") && last.is_collection())));
        parts.insert(0, verb);
    }
    // A plural noun made singular says that a variable follows. Other words cannot.
    let is_implied = (last.is_plural() && !is_own_verb) || last.words[0] == "by";
    parts.join("_") + &by_variable(last, !is_implied).unwrap_or_default()
}

/// `_by_sha` for `/gists/{id}/{sha}`: the last variable, where it does more than pick one of the step's kind.
fn by_variable(step: &Step<'_>, always: bool) -> Option<String> {
    let (last, others) = step.variables.split_last()?;
    let mut variable = words(last);
    variable.retain(|word| !step.words.iter().any(|own| singular(own) == *word));
    let is_plain = variable.is_empty() || variable == ["id"];
    let variable = if is_plain { "id".into() } else { variable.join("_") };
    (always || !(others.is_empty() || is_plain)).then(|| format!("_by_{variable}"))
}

/// Tells `/documents/email` from `/documents/{id}/email` by adding the resource to the less usual one.
fn with_level(name: &str, own: &Step<'_>, below: &[Step<'_>], is_procedure: bool) -> String {
    let first = &below[0];
    // `actions` is nearly always a heading for other things.
    let has_items = own.is_collection() && own.words != ["actions"];
    let is_usual = own.is_item() == (has_items && !COLLECTIVE.any(&first.words));
    let is_standard = Vocabulary("list retrieve create update replace delete get post edit add").has(name);
    if is_procedure || (is_usual && !is_standard) {
        return name.into();
    }
    let kind = singular(own.head());
    let picks = |word: &String| PICKING.has(word) || word.ends_with("ed");
    match name.split_once('_') {
        Some(_) if !own.is_item() && first.words.iter().any(|word| singular(word) == kind) => name.into(),
        Some(_) if !own.is_item() && below.len() == 1 && !first.is_item() && first.words.iter().all(picks) => {
            format!("{name}_{}", own.noun(false))
        }
        Some((verb, object)) if below.len() > 1 || first.words[0] != verb => format!("{verb}_{kind}_{object}"),
        _ if own.is_item() && name == kind => format!("{name}_{}", own.noun(true)),
        _ => format!("{name}_{}", own.noun(own.is_item())),
    }
}

/// `_for_repo_issue` for what stands under `/repos/{owner}/{repo}/issues/{n}`, and `_in_admin` under `/admin`.
fn owners(outline: &Outline<'_>, above: &[Step<'_>], has_anchor: bool) -> String {
    let is_owner = |step: &Step<'_>| step.is_item() || matches!(&*step.noun(false), "me" | "user");
    let (owners, places) = above.split_at(above.iter().rposition(is_owner).map_or(0, |at| at + 1));
    let leading = outline.leading.last().filter(|_| has_anchor).map(|variable| words(variable).join("_"));
    let owner = |step: &Step<'_>| match step.noun(true) {
        noun if noun == "user" && !step.is_item() && !step.is_plural() => "current_user".into(),
        noun => noun,
    };
    let owners: Vec<_> = leading.into_iter().chain(owners.iter().map(owner)).collect();
    let places: Vec<_> = places.iter().map(|step| step.noun(false)).collect();
    let phrases = [("for", owners), ("in", places)].into_iter().filter(|(_, nouns)| !nouns.is_empty());
    phrases.map(|(link, nouns)| format!("_{link}_{}", nouns.join("_"))).collect()
}
