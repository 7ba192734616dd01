//! Guesses from its name that an operation handles credentials, grants access or sends data out.

use super::Wording;
use crate::catalog::{
    template::Step,
    words::{Vocabulary, singular},
};

/// Words after a thing that leave the operation about that thing: `tokens/{id}/rotate`.
const HANDLING: Vocabulary = Vocabulary(
    "create new add generate regenerate rotate rotated refresh renew reset set update change reveal view show get \
     list value values raw export download current me self scoped exchange issue access verify json provision find \
     search qrcode enroll enrol",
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
     authenticate authorize authorization oauth oauth2 rolebinding clusterrolebinding delegate sudo auth",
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
    // `/pods/{name}/proxy/{path}` reaches whatever the server can, past any rule about paths.
    if let Some([_, step]) = steps.windows(2).find(|pair| pair[0].is_item() && pair[1].words == ["proxy"]) {
        return Some(named(step, "passes any request on"));
    }
    // `/token/caldav` is a kind of token, and `/oauth.access` gives one.
    let kind_of = steps.iter().rev().nth(1).filter(|step| step.words == ["token"] && !step.is_item());
    let is_exchange = |step: &&Step<'_>| step.words == ["access"] && steps[0].words[0].starts_with("oauth");
    if let Some(step) = steps.last().filter(is_exchange) {
        return Some(named(step, "gives a credential"));
    }
    if let Some(step) = subject.into_iter().chain(kind_of).find(|step| is_credential(&step.words, wording)) {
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
        "recovery" => !wording.reads_by_method() && Vocabulary("user users account").any(wording.path.words()),
        noun => CREDENTIALS.has(noun),
    }
}

/// The credential that an operationId such as `createApiKey` makes, whatever its path.
fn mints<'a>(wording: &'a Wording<'_>) -> Option<&'a str> {
    const MINTING: Vocabulary = Vocabulary("create generate regenerate issue mint rotate reveal refresh");
    let (verb, object) = wording.id.split_first()?;
    let head = object.last()?;
    let is_secret = if head == "key" { SECRET_KEYS.any(object) } else { is_credential(object, wording) };
    (MINTING.has(verb) && is_secret).then_some(head)
}

fn grants(subject: &Step<'_>, wording: &Wording<'_>) -> bool {
    let head = singular(subject.head());
    let has = |vocabulary: Vocabulary| wording.path.words().any(|word| vocabulary.has(&singular(word)));
    let assigns_role = has(Vocabulary("role")) && has(Vocabulary("mapping binding assignment assign user actor"));
    let assigns_role = assigns_role || (head == "role" && Vocabulary("actor actors").any(&wording.id));
    let nearest = || wording.path.steps.iter().rev().take(3).flat_map(|step| &step.words);
    let is_circle = |word: &String| CIRCLES.has(&singular(word));
    let adds_member =
        matches!(&*head, "member" | "membership") && nearest().any(is_circle) && !has(Vocabulary("queue"));
    let promotes = matches!(&*head, "admin" | "access") && subject.words != ["access"] && has(Vocabulary("user"));
    let hands_over = subject.words == ["transfer"] && has(Vocabulary("repo repository project org organization"));
    let says_so = Vocabulary("share shares").any(wording.summary.first()) && Vocabulary("with").any(&wording.summary);
    let is_payment = head == "authorization" && has(Vocabulary("payment card issuing charge"));
    let only_asks = Vocabulary("get check list validate").any(subject.words.first());
    let is_grant = (GRANTS.has(&head) && !is_payment) || subject.words[0] == "authenticate";
    !only_asks && (is_grant || assigns_role || adds_member || promotes || hands_over || says_so)
}

fn sends(subject: &Step<'_>, wording: &Wording<'_>) -> bool {
    let keeps_address = Vocabulary("create update change set add").any(wording.id.iter().chain(&wording.summary));
    let emails = subject.words == ["email"] && wording.method == "POST" && !keeps_address;
    emails || Vocabulary("forwarding").any(&subject.words) || subject.words == ["push", "mirrors"]
}
