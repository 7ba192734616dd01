//! Guesses from its name that an operation handles credentials, grants access or sends data out.

use super::Wording;
use crate::catalog::{
    template::Step,
    words::{Vocabulary, singular},
};

/// Words after a thing that leave the operation about that thing: `tokens/{id}/rotate`.
const HANDLING: Vocabulary = Vocabulary(
    "create new add generate regenerate rotate rotated refresh renew reset set update change reveal view show get \
     list value values raw export download current me self scoped exchange issue access verify json",
);

/// Tokens of text, of paging and of money.
const OTHER_TOKENS: Vocabulary = Vocabulary(
    "page paging pagination next continuation cursor sync delta resume count counts usage estimate tokenize \
     tokenizer tokenization detokenize design nft erc20 price prices",
);

const SECRET_KEYS: Vocabulary = Vocabulary(
    "api access secret private auth client recovery license master encryption unlock account service view set \
     regenerate rotate stream ephemeral",
);

const CREDENTIALS: Vocabulary =
    Vocabulary("secret credential apikey unlockkey kubeconfig totp otp passphrase jwt passkey");

/// What a write grants access by.
const GRANTS: Vocabulary = Vocabulary(
    "collaborator permission grant invitation invite acl share sharing impersonate impersonation login signin \
     authenticate authorize authorization oauth oauth2 rolebinding clusterrolebinding delegate sudo",
);

/// Things whose members have access to something.
const CIRCLES: Vocabulary = Vocabulary("team org organization group role project workspace company account");

pub fn guess(wording: &Wording<'_>) -> Option<String> {
    let steps = &wording.path.steps;
    let is_handling = |step: &&Step<'_>| step.words.iter().all(|word| HANDLING.has(word));
    let subject = steps.iter().rev().find(|step| !is_handling(step));
    let named = |step: &Step<'_>, what: &str| format!("`{}` {what}", step.words.join("-"));

    if let Some(step) = steps.iter().find(|step| is_outlet(step)) {
        return Some(named(step, "lets data out"));
    }
    if let Some(step) = subject.filter(|step| is_credential(&step.words, wording)) {
        return Some(named(step, "names a credential"));
    }
    if let Some(noun) = mints(wording) {
        return Some(format!("its name says that it makes a `{noun}`"));
    }
    let subject = subject.filter(|_| !wording.reads_by_method() && wording.method != "DELETE")?;
    if grants(subject, wording) {
        return Some(named(subject, "grants access"));
    }
    sends(subject, wording).then(|| named(subject, "sends data out"))
}

/// A webhook or a share link. Reading one shows its secret, so every method counts.
fn is_outlet(step: &Step<'_>) -> bool {
    const SHARED: Vocabulary = Vocabulary("share shared sharing public signed presigned magic login");
    let is_link = |pair: &[String]| SHARED.has(&pair[0]) && matches!(&*singular(&pair[1]), "link" | "url");
    matches!(&*singular(step.head()), "hook" | "webhook" | "sharelink")
        || (step.words[0] == "webhook" && matches!(step.head(), "endpoints" | "subscriptions" | "urls"))
        || step.words.windows(2).any(is_link)
}

fn is_credential(phrase: &[String], wording: &Wording<'_>) -> bool {
    let end = phrase.iter().rposition(|word| !HANDLING.has(word)).map_or(0, |at| at + 1);
    let Some((head, before)) = phrase[..end].split_last() else { return false };
    let context = || wording.path.words().chain(&wording.id).chain(&wording.summary);
    match &*singular(head) {
        "token" => {
            let is_plainly_secret = Vocabulary("api access auth registration bearer personal").any(before);
            let about = wording.path.words().chain(&wording.id).chain(wording.summary.iter().take(4));
            is_plainly_secret || !OTHER_TOKENS.any(about)
        }
        "password" => !Vocabulary("policy policies remove").any(wording.path.words()),
        "key" if Vocabulary("public gpg").any(before) => false,
        "key" if SECRET_KEYS.any(before) => true,
        // Keys that are added let someone in. Those that are listed are mostly public, or not keys to anything.
        "key" if wording.method == "POST" && head == "keys" => true,
        "key" => before.is_empty() && Vocabulary("api auth secret private").any(context().skip_while(|w| *w == "api")),
        "code" => Vocabulary("recovery backup authorization pin").any(before),
        noun => CREDENTIALS.has(noun),
    }
}

/// The credential that an operationId such as `createApiKey` makes, whatever its path.
fn mints<'a>(wording: &'a Wording<'_>) -> Option<&'a str> {
    const MINTING: Vocabulary = Vocabulary("create generate regenerate issue mint rotate reveal");
    let (verb, object) = wording.id.split_first()?;
    let head = object.last()?;
    (MINTING.has(verb) && head != "key" && is_credential(object, wording)
        || MINTING.has(verb) && head == "key" && SECRET_KEYS.any(object))
    .then_some(head)
}

fn grants(subject: &Step<'_>, wording: &Wording<'_>) -> bool {
    let head = singular(subject.head());
    let has = |vocabulary: Vocabulary| wording.path.words().any(|word| vocabulary.has(&singular(word)));
    let assigns_role = has(Vocabulary("role")) && has(Vocabulary("mapping binding assignment assign user actor"));
    let adds_member = matches!(&*head, "member" | "membership") && has(CIRCLES);
    let only_asks = Vocabulary("get check list").any(subject.words.first());
    !only_asks && (GRANTS.has(&head) || subject.words[0] == "authenticate" || assigns_role || adds_member)
}

fn sends(subject: &Step<'_>, wording: &Wording<'_>) -> bool {
    let keeps_address = Vocabulary("create update change set add").any(wording.id.iter().chain(&wording.summary));
    let emails = subject.words == ["email"] && wording.method == "POST" && !keeps_address;
    emails || Vocabulary("forwarding").any(&subject.words) || subject.words == ["push", "mirrors"]
}
