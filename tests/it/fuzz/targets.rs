//! What must hold for any input. Each target says whether its input got past the first parser.

use std::sync::LazyLock;

use gatewright::{
    call::{Arguments, CheckRules, Exchange, Masker, Reply, SecretFields, View, check, encode},
    catalog::describe::{describe, input_schema, signature_line},
    manifest::{Limits, Manifest, Place, Undeclared},
    openapi::{Description, Location},
};
use serde_json::Value;

const BUDGET: usize = 2000;
const SECRET: &str = "s3cr3t-value";

static SHOP: LazyLock<Description> =
    LazyLock::new(|| Description::parse(include_bytes!("seeds/description/shop.yaml").into()).unwrap());

/// Whatever loads can be described within its budget, and its example can be tried.
pub fn description(input: &[u8]) -> bool {
    let Ok(description) = Description::parse(input.into()) else { return false };
    for operation in description.operations.iter().take(8) {
        description.problems_of(operation, &mut Default::default());
        description.secret_fields(operation);
        signature_line(&description, operation, &[]);
        let schema = Value::from(input_schema(&description, operation, &[]));
        assert!(schema["type"] == "object" && schema.to_string().len() < 5000, "{schema}");
        for pointer in [None, Some("/description"), Some("/reply"), Some("/bodies/0/@1")] {
            let Ok(described) = describe(&description, operation, &[], pointer, BUDGET) else { continue };
            let described = Value::from(described);
            let key = Value::from(&*operation.key).to_string();
            assert!(described.to_string().len() <= BUDGET + key.len(), "{described}");
            if let Ok(mut arguments) = serde_json::from_str::<Arguments>(&described["example"].to_string())
                && check(&description, operation, &mut arguments, &CheckRules::default()).is_ok()
            {
                let _ = encode(operation, description.signature(operation), &arguments);
            }
        }
    }
    true
}

/// Arguments that pass stay on their operation's path and set nothing reserved.
pub fn call(input: &[u8]) -> bool {
    let Ok(given) = serde_json::from_slice::<Arguments>(input) else { return false };
    let mut was_sent = false;
    for (operation, undeclared) in
        SHOP.operations.iter().flat_map(|one| [(one, Undeclared::Refuse), (one, Undeclared::Allow)])
    {
        let rules = CheckRules { undeclared, supplied: Vec::new() };
        let mut arguments = given.clone();
        if check(&SHOP, operation, &mut arguments, &rules).is_err() {
            continue;
        }
        let mut again = arguments.clone();
        assert_eq!((check(&SHOP, operation, &mut again, &rules), &again), (Ok(()), &arguments));
        let Ok(request) = encode(operation, SHOP.signature(operation), &arguments) else { continue };
        let url = url::Url::parse(&format!("http://shop.example{}?{}", request.path, request.query)).unwrap();
        assert_eq!((url.path(), url.fragment()), (&*request.path, None));
        assert_eq!(request.path.matches('/').count(), operation.path.matches('/').count(), "{url}");
        assert!(url.query_pairs().all(|(name, _)| !SHOP.is_reserved(Location::Query, &name)), "{url}");
        for name in request.headers.keys().filter(|name| !["accept", "content-type", "cookie"].contains(&name.as_str()))
        {
            assert!(!SHOP.is_reserved(Location::Header, name.as_str()), "{name}");
        }
        was_sent = true;
    }
    was_sent
}

/// A result is one JSON object within its limit, without the credential.
///
/// The input is a line `status|content type|link|select|offset`, and then the reply's body.
pub fn result(input: &[u8]) -> bool {
    static MASKER: LazyLock<Masker> = LazyLock::new(|| Masker::new([SECRET.to_owned()]));
    let Some(end) = input.iter().position(|byte| *byte == b'\n') else { return false };
    let line = String::from_utf8_lossy(&input[..end]);
    let [status, content_type, link, select, offset] = line.split('|').collect::<Vec<_>>()[..] else { return false };
    let (Ok(status), Ok(content_type), Ok(link)) = (status.parse(), content_type.parse(), link.parse()) else {
        return false;
    };
    let headers = http::HeaderMap::from_iter([(http::header::CONTENT_TYPE, content_type), (http::header::LINK, link)]);
    let reply = Reply { status, headers, body: input[end + 1..].to_vec().into(), ..Reply::default() };
    let (operation, arguments) = (&SHOP.operations[0], Arguments::default());
    let signature = SHOP.signature(operation);
    let exchange = Exchange {
        rule: None,
        description: &SHOP,
        operation,
        offers: None,
        signature,
        arguments: &arguments,
        request: &encode(operation, signature, &arguments).unwrap(),
        reply: &reply,
        undeclared: Undeclared::Refuse,
        masker: &MASKER,
        secret_fields: SecretFields::Masked(SHOP.secret_fields(operation)),
        limits: Limits { result_bytes: 1000, ..Limits::default() },
    };
    let view = View {
        select: select.split_terminator(',').map(String::from).collect(),
        offset: offset.parse().unwrap_or(0),
        continued: false,
    };
    let text = match exchange.result(&view, &[]) {
        Ok(output) => {
            // Only a long `next`, which cannot be cut, may take a result past its limit.
            let limit = exchange.limits.result_bytes;
            let parsed: Value = serde_json::from_str(&output.text).unwrap_or_default();
            let next = Some(parsed["next"].to_string().len()).filter(|next| *next > limit / 3).unwrap_or(0);
            assert!(output.text.len() <= limit + next.min(limit + line.len()), "{}", output.text);
            output.text
        }
        Err(failure) => failure.to_json().to_string(),
    };
    assert!(text.starts_with('{') && serde_json::from_str::<&serde_json::value::RawValue>(&text).is_ok(), "{text}");
    // What the caller wrote in `select` may come back to them.
    assert!(!text.contains(SECRET) || select.contains(SECRET), "{text}");
    true
}

/// Whatever is read can be validated, and is the same when written and read again.
pub fn manifest(input: &[u8]) -> bool {
    let Ok(manifest) = Manifest::parse(input) else { return false };
    if manifest.spec.validate(Place::Local).is_ok() {
        let written = serde_json::to_string(&manifest).unwrap();
        let again = Manifest::parse(written.as_bytes()).unwrap_or_else(|error| panic!("{error}: {written}"));
        assert_eq!(serde_json::to_string(&again).unwrap(), written);
    }
    true
}
