//! Secrets within text: fields of markup, variables, and the passwords of addresses.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

use super::{MASK, is_secret_name};

fn compiled(shape: &str) -> Regex {
    Regex::new(&shape.replace(r"\w", "0-9A-Za-z_")).expect("a fixed pattern")
}

/// Masks the value of each match whose name is a secret's. The first group is all that comes
/// before the value, and the second is the name.
fn masked<'a>(text: Cow<'a, str>, shape: &Regex, marked: &[String]) -> Cow<'a, str> {
    let hide = |found: &Captures<'_>| match is_secret_name(&found[2]) || marked.iter().any(|field| *field == found[2]) {
        true => format!("{}{MASK}", &found[1]),
        false => found[0].to_owned(),
    };
    match shape.replace_all(&text, hide) {
        Cow::Owned(masked) => masked.into(),
        Cow::Borrowed(_) => text,
    }
}

/// The fields of XML, of a form, of YAML, or of JSON that is not parsed as such. Prose and source
/// code have none, and masking would garble them.
pub(in crate::call) fn fields<'a>(text: &'a str, media_type: &str, marked: &[String]) -> Cow<'a, str> {
    static JSON: LazyLock<Regex> = LazyLock::new(|| compiled(r#"("([\w.-]+)"\s*:\s*")(?:[^"\\]|\\.)+"#));
    static ELEMENT: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"(<([\w:.-]+)(?: [^<>]*[^<>/])?>)\s*(?:<!\[CDATA\[(?s:.*?)\]\]>|[^<\s][^<]*)"));
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| compiled(r#"(\s([\w:.-]+)=")[^"]+"#));
    static FORM: LazyLock<Regex> = LazyLock::new(|| compiled(r"((?:^|&)([\w.-]+)=)[^&\s]+"));
    static YAML: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?m)^([ -]*([\w.-]+): +)[^\s|>#][^\r\n]*"));
    match text.trim_start().as_bytes().first() {
        Some(b'{' | b'[') => masked(text.into(), &JSON, marked),
        Some(b'<') => masked(masked(masked(text.into(), &ELEMENT, marked), &ATTRIBUTE, marked), &JSON, marked),
        _ if crate::call::media::is_form(media_type) => masked(text.into(), &FORM, marked),
        _ if crate::call::media::essence(media_type).ends_with("yaml") => masked(text.into(), &YAML, marked),
        _ => text.into(),
    }
}

/// A value that is all a `NAME=value`, or all an address with a password, with the secret masked.
pub(super) fn in_value(text: &str) -> Option<String> {
    let is_variable =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') && is_secret_name(name);
    let assigned = text.split_once('=').filter(|(name, value)| !value.is_empty() && is_variable(name));
    if let Some((name, _)) = assigned.filter(|_| !text.contains('\n')) {
        return Some(format!("{name}={MASK}"));
    }
    let (start, rest) = text.split_once("://").filter(|_| !text.contains([' ', '\n']))?;
    let (account, _) = rest.split(['/', '?', '#']).next()?.rsplit_once('@')?;
    let (user, _) = account.split_once(':')?;
    Some(format!("{start}://{user}:{MASK}{}", &rest[account.len()..]))
}
