//! The verb of an action: the path's own where it has one, and else the method's.

use crate::{
    catalog::{
        template::Step,
        words::{Vocabulary, words},
    },
    openapi::Operation,
};

/// Verbs that name a GET without further words.
pub const READING: Vocabulary =
    Vocabulary("get list search find lookup download export preview compare count inspect view fetch browse");

/// Verbs that name a POST or a PUT without further words.
const ACTING: Vocabulary = Vocabulary(
    "accept acknowledge activate add anonymize apply approve archive assign attach authenticate authorize ban bind \
     block bulk batch cancel capture change check checkout checkin claim cleanup clear clone close commit complete \
     confirm connect convert copy create decline delete demote deny deploy destroy detach disable dismiss dispatch \
     duplicate edit email empty enable ensure evaluate exec execute expire finalize finish fire follow forget forward \
     generate grant impersonate import increment index init insert install invite invoke join kick kill leave link \
     load lock login logout mark merge migrate modify move mute notify open parse pause pay pin ping play post probe \
     process promote provision prune publish pull purge push reboot rebuild reconcile redact redeem refresh register \
     reject release remove rename render reorder reply rerequest reset resize resolve respond restore resume retry \
     revert revoke rollback rotate run save scan send set share shutdown silence skip snooze start stop submit \
     subscribe suspend sync terminate test toggle transfer trash trigger update upgrade upload validate verify void \
     wait wakeup",
);

/// Verbs that before a plural are more often nouns: `push-mirrors`, `test-runs`.
const ALSO_NOUNS: Vocabulary = Vocabulary(
    "push pull test check run release commit deploy email import index invite join link login merge post process \
     share transfer trash trigger upload",
);

/// Whether the step is an order, such as `restart` or `mark-as-read`.
pub fn is_order(step: &Step<'_>) -> bool {
    let verb = &*step.words[0];
    let unprefixed = ["un", "re", "de", "dis"].iter().filter_map(|prefix| verb.strip_prefix(prefix));
    let is_verb = unprefixed.chain([verb]).any(|verb| ACTING.has(verb));
    let qualifies_noun = step.words.len() > 1 && matches!(verb, "pin" | "index");
    is_verb && !qualifies_noun && !(step.is_plural() && ALSO_NOUNS.has(verb))
}

/// Whether a resource is itself an order, such as `/bulk-edit` or `/logout`, so that a POST creates nothing.
pub fn is_procedure(resource: &Step<'_>) -> bool {
    is_order(resource) && (resource.words.len() > 1 || !ALSO_NOUNS.has(resource.head()))
}

/// The verb for a method on one item, on a collection, or on something that is neither.
pub fn of_method(operation: &Operation, is_item: bool, is_many: bool) -> String {
    let id = words(operation.id.as_deref().unwrap_or_default());
    // Some APIs update by POST and create by PUT, which only their own words show. `update` and
    // `create` stay free for the usual methods.
    let says = |verbs: &'static str| {
        let opening = words(&operation.summary).into_iter().next().unwrap_or_default();
        Vocabulary(verbs).any([&opening].into_iter().chain(id.first()))
    };
    match operation.method.as_str() {
        "GET" if is_item => "retrieve".into(),
        "GET" if is_many || id.iter().any(|word| word == "list") => "list".into(),
        "POST" if !is_item => "create".into(),
        "POST" if says("update updates edit edits modify change") => "edit".into(),
        "PUT" if is_many && !is_item && says("create creates") => "add".into(),
        "PUT" => "replace".into(),
        "PATCH" => "update".into(),
        other => words(other).join("_"),
    }
}
