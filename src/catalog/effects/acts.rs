//! Guesses from its name that a write destroys, or that a GET acts.

use super::Wording;
use crate::{catalog::words::Vocabulary, manifest::Effect};

/// Verbs that mean nothing but destruction.
pub const DESTROYING: Vocabulary = Vocabulary(
    "delete purge destroy wipe erase truncate prune obliterate expunge terminate uninstall deprovision anonymize \
     shred nuke evict redact overwrite",
);

/// Verbs of destruction that are also nouns or adjectives, and count only where a verb stands.
const CLEARING: Vocabulary = Vocabulary("remove empty reset clear drop flush revoke discard kill cleanup");

/// Verbs that take a destruction back, and so are described in its words.
const UNDOING: Vocabulary = Vocabulary("undo undelete untrash restore recover");

/// Verbs that no read is named by.
const ACTING: Vocabulary = Vocabulary(
    "logout signout logoff restart reboot shutdown stop cancel enable disable activate deactivate approve reject \
     suspend resume pause unpause subscribe unsubscribe execute send resend create add rename regenerate rotate \
     reindex rebuild reload retry rerun toggle unlock publish unpublish accept decline kick unban exec attach portforward",
);

/// Verbs that a read may be named by too, as in `GET /sync` for the state of one.
const PERHAPS_ACTING: Vocabulary = Vocabulary(
    "run start trigger sync refresh update set import install upgrade restore archive merge move lock close confirm \
     scan deploy invoke mark save submit join leave ban block apply share open push initiate",
);

const READING: Vocabulary =
    Vocabulary("get gets list lists retrieve retrieves return returns read show check fetch inspect");

/// Nouns that turn the verb before them into a topic: `reset-history`, `restart-policy`.
const TOPICS: Vocabulary = Vocabulary(
    "history status state log logs policy policies preview info count counts stats statistics requests request \
     reason reasons options settings config configuration schedule schedules time times date dates queue progress \
     report reports list rules protection impact candidates eligibility estimate check summary details events \
     markers form url ons words zones result results",
);

/// The effect that the operation's name gives it above its method's, and the word that says so.
pub fn guess<'a>(wording: &'a Wording<'_>) -> Option<(Effect, &'a str)> {
    if !wording.reads_by_method() {
        return destroying_write(wording).map(|word| (Effect::Destructive, word));
    }
    let word = acting_read(wording)?;
    Some((if DESTROYING.has(word) || CLEARING.has(word) { Effect::Destructive } else { Effect::Write }, word))
}

fn destroying_write<'a>(wording: &'a Wording<'_>) -> Option<&'a str> {
    let Wording { path, id, summary, .. } = wording;
    let from_end = |back: usize| path.steps.iter().rev().nth(back);
    let last = from_end(0).map_or(&[][..], |step| &step.words);
    // One `trash`es an item, but a collection of that name also restores.
    let trashes = last == ["trash"] && from_end(1).is_some_and(|step| step.is_item());
    if UNDOING.any(last.first()) {
        return restores_backup(wording);
    }
    let alone = path.steps.iter().filter(|step| step.words.len() == 1).flat_map(|step| &step.words);
    let verbs = [id.first(), id.get(1), id.last(), summary.first()].into_iter().flatten();
    let own_verbs = verbs.filter(|word| !path.words().any(|known| known == *word));
    let opening = summary.first().map(|word| word.strip_suffix('s').unwrap_or(word));
    let opening = opening.filter(|word| DESTROYING.has(word) || CLEARING.has(word));
    let in_last = CLEARING.find(last).filter(|_| !TOPICS.any(last.last()));
    let as_noun = Vocabulary("deletion eviction erasure").find(path.words());
    let as_noun = as_noun.filter(|_| last != ["cancel"] && !TOPICS.any(last.last()));
    (DESTROYING.find(path.words().chain(id)))
        .or(in_last)
        .or_else(|| CLEARING.find(alone.chain(own_verbs)))
        .or(opening)
        .or(trashes.then_some("trash"))
        .or(as_noun)
        .or_else(|| restores_backup(wording))
}

/// What is restored from a backup takes the place of what is there.
fn restores_backup<'a>(wording: &'a Wording<'_>) -> Option<&'a str> {
    let has_backup = Vocabulary("backup backups snapshot snapshots").any(wording.path.words());
    Vocabulary("restore").find(wording.path.words()).filter(|_| has_backup)
}

fn acting_read<'a>(wording: &'a Wording<'_>) -> Option<&'a str> {
    let Wording { path, id, summary, .. } = wording;
    let is_plain = |word: &str| ACTING.has(word) || DESTROYING.has(word) || CLEARING.has(word);
    let command = |phrase: &'a [String]| match phrase {
        [verb, out, ..] if matches!(&**verb, "log" | "sign") && matches!(&**out, "out" | "off") => Some("logout"),
        [verb, rest @ ..] if is_plain(verb) && !TOPICS.any(rest.iter().take(3)) => Some(&**verb),
        _ => None,
    };
    let last = path.steps.last();
    let words = last.map_or(&[][..], |step| &step.words);
    let says_it_reads = READING.any(summary.first());
    let in_path = command(words).filter(|verb| match words {
        [_] => !(says_it_reads && (CLEARING.has(verb) || *verb == "resume")) && *verb != "empty",
        // `stop-points` and `drop-offs` are collections.
        _ => !says_it_reads && !READING.any(id.first()) && !last.is_some_and(|step| step.is_plural()),
    });
    let confirmed = PERHAPS_ACTING.find(words.first()).filter(|verb| {
        let opens = |phrase: &[String]| phrase.first().is_some_and(|word| word.trim_end_matches('s') == *verb);
        let follows_item = path.steps.iter().rev().nth(1).is_some_and(|step| step.is_item());
        let is_order = words.len() == 1 && follows_item && Vocabulary("start run trigger invoke").has(verb);
        let sums_up_topic = !path.is_procedure && TOPICS.any(summary.iter().take(3));
        let is_topic = TOPICS.any(words) || sums_up_topic || READING.any(id.last());
        !says_it_reads && !is_topic && (opens(summary) || opens(id) || (is_order && !READING.any(id.first())))
    });
    let in_name = || command(id).filter(|_| !says_it_reads && !READING.any(id.last()));
    // One subscribes to a stream by reading it.
    let is_stream = Vocabulary("stream sse events feed").any(words);
    let in_summary = || command(summary).filter(|_| !READING.any(id) && !TOPICS.any(words) && !is_stream);
    let ends_sign_in = words == ["callback"] && Vocabulary("oauth oauth2 oidc sso saml auth login").any(path.words());
    let in_path = in_path.or(ends_sign_in.then_some("callback"));
    in_path.or(confirmed).or_else(|| in_name().or_else(in_summary).filter(|verb| *verb != "empty"))
}
