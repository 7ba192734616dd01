//! What a request wants done, and what an operation does, in the same few terms.

use super::{names::Names, weight};
use crate::catalog::words::{Vocabulary, singular};

const READING: Vocabulary = Vocabulary(
    "analyse analyze browse check compare count describe display download enumerate explain fetch find get identify \
     inspect list locate look lookup obtain preview print query read recommend retrieve return search see show \
     suggest summarise summarize tail tell view",
);
const CREATING: Vocabulary = Vocabulary(
    "add allocate append attach book bookmark buy comment compose create cut define design draft enrol enroll enter \
     establish expose favorite favourite file follow generate grant hire host import insert invite issue launch leave \
     log make new onboard open order place plan post prepare provision publish purchase put raise record register \
     reply report reserve save schedule send spin star start store submit subscribe take upload write",
);
const UPDATING: Vocabulary = Vocabulary(
    "activate adjust alter amend archive assign bump change close complete configure correct customize deactivate \
     decrease demote disable edit enable extend finish fix give hide increase keep limit lower make mark modify move \
     overwrite patch postpone promote put raise reassign reduce rename reopen replace require reschedule resize \
     restrict revise rewrite scale set shorten switch tick toggle turn tweak update",
);
const DELETING: Vocabulary = Vocabulary(
    "cancel clean clear decommission delete destroy detach discard disconnect dismiss drop empty end erase flush \
     forget kick kill leave prune purge remove retire revoke rid rm scrap stop tear throw trash wipe withdraw",
);
const ACTING: Vocabulary = Vocabulary(
    "abort accept acknowledge activate allow analyze announce appeal apply approve archive ask associate authenticate \
     authorize backup ban bill bind block boost boot bounce broadcast build calculate call cancel capture cash \
     categorize charge check claim classify clone collect combine commit compress compute confirm connect contest \
     convert copy credit crop debit decline decrypt deliver deny deploy deposit dial dislike dispatch dispute donate \
     drain duplicate eject email embed encode encrypt enforce enter escalate estimate evaluate evict execute expire \
     export extract fail fax finalize flag force fork forward freeze fulfil fulfill grade halt hand hang hold \
     impersonate initiate install invalidate invoice invoke join kill label let like link lock merge message migrate \
     moderate mount mute notify nudge optimize park parse pause pay pin ping play point power prevent print process \
     protect pull push queue quote rank rate react reboot rebuild reconcile recover redeem redo refresh refund \
     regenerate reimburse reinstall reject relay release reload remind render renew reorder repair repeat replay \
     request rerun resend reset resolve restart restore resume retry reverse revert roll rotate route run scan seek \
     sell settle share ship shuffle shut sign silence simulate skip snooze sort split stop stream suspend swap sync \
     tag tell terminate test text track trade train transcribe transfer transform translate trigger trim tweet undo \
     upgrade validate verify void vote wake warn watch wire withdraw zip",
);
/// Actions that answer a question, though they are sent by POST.
const ANSWERING: Vocabulary = Vocabulary(
    "calculate classify compute detect estimate evaluate export parse ping predict quote recognize render test \
     translate validate verify",
);
const ASKING: Vocabulary =
    Vocabulary("what which who whom whose when where why how is are was were does did has have am do any can");

/// Verbs that say no more than a method does.
pub const PLAIN_VERBS: Vocabulary = Vocabulary(
    "get list show see view read fetch retrieve display tell return obtain create add make new put give take \
     update change edit modify set delete remove rid turn",
);

/// A set of the five things that can be done, since "make" may create or update.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Deeds(u8);

impl Deeds {
    const NONE: Self = Self(0);
    pub const READ: Self = Self(1);
    pub const CREATE: Self = Self(1 << 1);
    const UPDATE: Self = Self(1 << 2);
    pub const DELETE: Self = Self(1 << 3);
    /// Anything else that changes state, such as `restart`.
    pub const ACT: Self = Self(1 << 4);

    /// `None` for a word that is not known as a verb.
    pub fn of_verb(word: &str) -> Option<Self> {
        let lists = [
            (READING, Self::READ),
            (CREATING, Self::CREATE),
            (UPDATING, Self::UPDATE),
            (DELETING, Self::DELETE),
            (ACTING, Self::ACT),
        ];
        let listed = lists.into_iter().filter(|(verbs, _)| verbs.has(word)).map(|(_, deed)| deed).reduce(Self::or);
        listed
            .or_else(|| undone(word).map(|_| Self::DELETE.or(Self::ACT)))
            .or_else(|| Self::of_verb(repeated(word)?).map(|_| Self::ACT))
    }

    pub fn of_question(word: &str) -> Option<Self> {
        ASKING.has(word).then_some(Self::READ)
    }

    /// By its method, and by the verbs of its name, as many APIs do everything by POST.
    pub fn of_operation(method: &str, names: &Names<'_>) -> Self {
        let last = names.path.steps.last();
        let ending = last.filter(|step| !step.is_item() && !step.is_plural()).map(|step| &*step.words[0]);
        let opening = names.summary.first().map(|word| singular(word));
        // As in `events.list` and `AdminGetUser`.
        let inner = names.id.iter().rfind(|word| PLAIN_VERBS.has(word) || *word == "search").map(|word| &**word);
        let verbs = [ending, opening.as_deref(), names.id.first().map(|word| &**word), inner];
        let named =
            verbs.into_iter().flatten().filter(|verb| !verb.eq_ignore_ascii_case(method)).find_map(Self::of_verb);
        let besides = named.filter(|named| !named.reads()).unwrap_or(Self::NONE);
        match (method, named) {
            ("DELETE", _) => Self::DELETE.or(besides),
            ("PUT" | "PATCH", _) => Self::UPDATE.or(besides),
            ("POST", _) if verbs.into_iter().flatten().any(|verb| ANSWERING.has(verb)) => Self::ACT.or(Self::READ),
            ("POST", Some(named)) => named,
            ("POST", None) if last.is_some_and(|step| step.is_item()) => Self::CREATE.or(Self::UPDATE),
            ("POST", None) if ending.is_some() => Self::CREATE.or(Self::ACT),
            ("POST", None) => Self::CREATE,
            _ => Self::READ,
        }
    }

    pub fn reads(self) -> bool {
        self.meets(Self::READ)
    }

    pub fn changes_existing(self) -> bool {
        !self.meets(Self::READ.or(Self::CREATE))
    }

    /// How well an operation that does `done` suits a request for this.
    pub fn suit(self, done: Self) -> f32 {
        let is_opposite = self.meets(Self::DELETE) && done.meets(Self::CREATE);
        if self.meets(done) {
            weight::SAME_DEED
        } else if self.reads() || done.reads() || is_opposite {
            0.0
        } else if self.meets(Self::DELETE) || done == Self::DELETE {
            weight::CONTRARY_DEED
        } else if self.or(done).meets(Self::ACT) {
            weight::ACTION
        } else if done.meets(Self::CREATE) {
            weight::CREATE_FOR_UPDATE
        } else {
            weight::UPDATE_FOR_CREATE
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The verb that this one undoes: `star` for `unstar`.
pub fn undone(word: &str) -> Option<&str> {
    word.strip_prefix("un").filter(|verb| is_writing(verb))
}

/// The verb that this one does again: `deploy` for `redeploy`.
pub fn repeated(word: &str) -> Option<&str> {
    word.strip_prefix("re").filter(|verb| is_writing(verb))
}

fn is_writing(verb: &str) -> bool {
    [CREATING, UPDATING, ACTING].iter().any(|verbs| verbs.has(verb))
}
