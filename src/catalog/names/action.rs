//! An action's name: a verb, what it acts on below the resource, and whose the resource is.

use crate::{
    catalog::{
        template::{Outline, Step},
        words::{Vocabulary, singular, words},
    },
    openapi::Operation,
};

/// Verbs that name a GET without further words.
const READING: Vocabulary =
    Vocabulary("get list search find lookup download export preview compare count inspect view fetch browse");

/// Verbs that name a POST without further words.
const ACTING: Vocabulary = Vocabulary(
    "accept acknowledge activate add apply approve archive assign attach authenticate authorize block bulk batch \
     cancel capture change check checkout checkin claim cleanup clear clone close commit complete confirm connect \
     convert copy create deactivate decline delete deny deploy destroy detach disable disconnect dismiss dispatch \
     duplicate edit email empty enable evaluate exec execute expire finalize finish follow forget forward generate \
     grant import init insert install invite invoke join kick kill leave lock login logout mark merge migrate modify \
     move notify open parse pause pay ping post process prune publish pull purge push reboot rebuild reconcile redeem \
     refresh register reindex reject release reload remove rename render reopen reorder reply reprocess rerun reset \
     resize resolve restart restore resume retry revert revoke rollback rotate run save scan send set share shutdown \
     start stop submit subscribe suspend sync terminate test toggle transfer trash trigger unarchive unassign unblock \
     undelete uninstall unlink unlock unpause unpublish unsubscribe untrash update upgrade upload validate verify \
     void wait",
);

/// Words that are about a collection, so that the name need not say so.
const COLLECTIVE: Vocabulary = Vocabulary("bulk batch all many search count autocomplete import me self current");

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
        _ => {
            let is_item = own.map_or(!outline.leading.is_empty(), Step::is_item);
            let is_many = !is_item && own.is_some_and(Step::is_plural);
            let verb = verb(operation, is_item, is_many);
            let acts_on_all = is_many && matches!(&*verb, "delete" | "update" | "replace" | "head" | "options");
            let name = if acts_on_all { format!("{verb}_many") } else { verb };
            (name.clone(), name)
        }
    };
    let mut name = exact.clone() + &owners(outline, above, anchor.is_some());
    if let Some(version) = outline.version.filter(|version| version.contains(['a', 'b', 'p'])) {
        name = format!("{name}_{}", words(version).join("_"));
    }
    let (verb, object) = short.split_at(short.find('_').unwrap_or(short.len()));
    let synonyms: &[&str] = match verb {
        "replace" | "post" => &["update"],
        "get" => &["retrieve", "list"],
        "retrieve" => &["get"],
        _ => &[],
    };
    let synonyms = synonyms.iter().map(|verb| format!("{verb}{object}"));
    let as_in_path = below.last().filter(|step| !step.is_item()).map(|step| step.words.join("_"));
    let as_in_path = as_in_path.filter(|_| below.len() == 1);
    [name, exact, short.clone()].into_iter().chain(synonyms).chain(as_in_path).collect()
}

fn verb(operation: &Operation, is_item: bool, is_many: bool) -> String {
    let says_list = || operation.id.as_ref().is_some_and(|id| words(id).iter().any(|word| word == "list"));
    match operation.method.as_str() {
        "GET" if is_item => "retrieve".into(),
        "GET" if is_many || says_list() => "list".into(),
        "POST" if !is_item => "create".into(),
        "PUT" => "replace".into(),
        "PATCH" => "update".into(),
        other => words(other).join("_"),
    }
}

/// A step as a noun: singular where a variable picks one.
fn noun(step: &Step<'_>, one: bool) -> String {
    let mut words = step.words.clone();
    if let Some(head) = words.last_mut().filter(|_| one) {
        *head = singular(head);
    }
    words.join("_")
}

fn below_resource(operation: &Operation, outline: &Outline<'_>, below: &[Step<'_>]) -> String {
    let Some((last, between)) = below.split_last() else { return String::new() };
    let mut parts: Vec<_> = between.iter().map(|step| noun(step, step.is_item())).collect();
    let leads = |verbs: Vocabulary| verbs.has(&last.words[0]);
    let method = operation.method.as_str();
    let is_own_verb = match method {
        "GET" | "POST" if outline.is_procedure => true,
        "GET" => leads(READING),
        "POST" => leads(ACTING) && !(last.is_plural() && last.words.len() == 1),
        _ => false,
    };
    if is_own_verb {
        parts.insert(0, noun(last, false));
    } else {
        let verb = match verb(operation, last.is_item(), last.is_plural()) {
            _ if method == "POST" && leads(READING) => "post".into(),
            verb => verb,
        };
        parts.push(noun(last, last.is_item() || verb == "create"));
        parts.insert(0, verb);
    }
    // A plural noun made singular says that a variable follows. Other words cannot.
    if let Some(variable) = last.variables.last().filter(|_| is_own_verb || !last.is_plural()) {
        parts.push(format!("by_{}", words(variable).join("_")));
    }
    parts.join("_")
}

/// Tells `/documents/email` from `/documents/{id}/email` by adding the resource to the less usual one.
fn with_level(name: &str, own: &Step<'_>, below: &[Step<'_>], is_procedure: bool) -> String {
    let first = &below[0];
    let is_usual = own.is_item() == (own.is_plural() && !COLLECTIVE.any(&first.words));
    let is_standard = matches!(name, "list" | "retrieve" | "create" | "update" | "replace" | "delete" | "get" | "post");
    if is_procedure || (is_usual && !is_standard) {
        return name.into();
    }
    let resource = if own.is_item() { singular(own.head()) } else { own.head().into() };
    match name.split_once('_') {
        Some(_) if !own.is_item() && first.words.contains(&singular(own.head())) => name.into(),
        Some((verb, object)) if below.len() > 1 || first.words[0] != verb => format!("{verb}_{resource}_{object}"),
        _ => format!("{name}_{resource}"),
    }
}

/// `_for_repo` for what stands under `/repos/{owner}/{repo}`, and `_in_admin` under `/admin`.
fn owners(outline: &Outline<'_>, above: &[Step<'_>], has_anchor: bool) -> String {
    let leading = outline.leading.last().filter(|_| has_anchor);
    let leading = leading.map(|variable| format!("_for_{}", words(variable).join("_")));
    let owner = |step: &Step<'_>| match &*noun(step, step.is_item()) {
        noun if step.is_item() || noun == "me" => format!("_for_{noun}"),
        "user" => "_for_current_user".into(),
        noun => format!("_in_{noun}"),
    };
    leading.into_iter().chain(above.iter().map(owner)).collect()
}
