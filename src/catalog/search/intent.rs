//! What a request wants done, and what an operation does, in the same few terms.

use super::weight;
use crate::catalog::{template::Outline, words::Vocabulary};

const READING: Vocabulary = Vocabulary(
    "get list show see view read fetch retrieve display find search look lookup browse check inspect tell count \
     download describe print query return obtain locate compare preview recommend suggest",
);
const CREATING: Vocabulary = Vocabulary(
    "create add make new post register insert append put upload submit write record schedule book file report \
     generate publish send invite attach save store place define draft compose issue raise log open start leave \
     reply comment follow subscribe star grant provision spin import launch",
);
const UPDATING: Vocabulary = Vocabulary(
    "update change edit modify set rename patch replace alter adjust correct fix mark move increase decrease lower \
     raise turn switch toggle enable disable configure close reopen assign reassign give make put resize scale \
     reschedule postpone extend amend rewrite overwrite deactivate activate hide complete finish tick promote",
);
const DELETING: Vocabulary = Vocabulary(
    "delete remove decommission retire kill erase destroy drop clear purge discard rid wipe revoke cancel kick forget trash empty clean \
     prune detach throw take stop withdraw dismiss leave disconnect tear",
);
const ACTING: Vocabulary = Vocabulary(
    "accept acknowledge apply approve archive authorize backup ban block build call cancel capture charge clone \
     combine commit confirm connect convert copy decline deploy duplicate email evict execute export finalize flag \
     force fork forward install join kill label like link lock merge migrate mute notify pause pay pin play pull \
     push rate react reboot rebuild recover redo refresh refund reject release reload remind renew reorder request \
     rerun reset resend resolve restart restore resume retry revert roll rotate run scan share shut sign silence \
     skip snooze stop suspend sync tag terminate test transfer trigger undo upgrade verify void vote watch ask",
);
const ASKING: Vocabulary =
    Vocabulary("what which who whom whose when where why how is are was were does did has have am do any");

/// Verbs that say no more than a method does.
pub const PLAIN_VERBS: Vocabulary = Vocabulary(
    "get list show see view read fetch retrieve display tell return obtain create add make new put give take \
     update change edit modify set delete remove rid turn",
);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Deeds {
    reads: bool,
    creates: bool,
    updates: bool,
    deletes: bool,
    /// Does something else that changes state, such as `restart`.
    acts: bool,
}

impl Deeds {
    pub const READ: Self = Self { reads: true, creates: false, updates: false, deletes: false, acts: false };

    pub const ACT: Self = Self { reads: false, acts: true, ..Self::READ };

    /// `None` for a word that is not known as a verb.
    pub fn of_verb(word: &str) -> Option<Self> {
        let deeds = Self {
            reads: READING.has(word),
            creates: CREATING.has(word),
            updates: UPDATING.has(word),
            deletes: DELETING.has(word) || undone(word).is_some(),
            acts: ACTING.has(word) || undone(word).is_some(),
        };
        (deeds != Self::default()).then_some(deeds)
    }

    pub fn of_question(word: &str) -> Option<Self> {
        ASKING.has(word).then_some(Self::READ)
    }

    /// By its method, and by the verbs of its name, as many APIs do everything by POST.
    pub fn of_operation(method: &str, path: &Outline<'_>, id: &[String], summary: &[String]) -> Self {
        let last = path.steps.last().filter(|step| !step.is_item() && !step.is_plural());
        let opening = summary.first().map(|word| word.strip_suffix('s').unwrap_or(word));
        let verbs = [last.map(|step| &*step.words[0]), opening, id.first().map(|word| &**word)];
        let named =
            verbs.into_iter().flatten().filter(|verb| !verb.eq_ignore_ascii_case(method)).find_map(Self::of_verb);
        let none = Self::default();
        match (method, named) {
            ("DELETE", _) => Self { deletes: true, ..none },
            ("PATCH", _) => Self { updates: true, ..none },
            ("PUT", named) => Self { updates: true, reads: false, ..named.unwrap_or(none) },
            ("POST", Some(named)) => named,
            ("POST", None) => Self { creates: true, updates: path.steps.last().is_some_and(|s| s.is_item()), ..none },
            _ => Self::READ,
        }
    }

    pub fn reads(self) -> bool {
        self.reads
    }

    pub fn changes_existing(self) -> bool {
        !self.creates && !self.reads
    }

    /// How well an operation that does `done` suits a request for this.
    pub fn suit(self, done: Self) -> f32 {
        let same_deed = (self.reads && done.reads)
            || (self.creates && done.creates)
            || (self.updates && done.updates)
            || (self.deletes && done.deletes);
        let is_opposite = self.deletes && done.creates;
        let may_act = self.acts && !done.reads && !is_opposite && (done.acts || !done.deletes);
        let deed = if same_deed { weight::SAME_DEED } else { weight::OTHER_DEED * f32::from(may_act) };
        let only_deletes = done == Self { deletes: true, ..Self::default() };
        weight::SAME_SIDE * f32::from(self.reads == done.reads) + deed
            - weight::OPPOSITE * f32::from((only_deletes && !self.deletes) || (is_opposite && !same_deed))
    }
}

/// The verb that this one undoes: `star` for `unstar`.
pub fn undone(word: &str) -> Option<&str> {
    let verb = word.strip_prefix("un").filter(|verb| *verb != "do")?;
    [CREATING, UPDATING, ACTING].iter().any(|verbs| verbs.has(verb)).then_some(verb)
}
