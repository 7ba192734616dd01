//! A read that has rules or is a named call: from what the caller asked to what is sent, and back.

mod names;
mod pages;

use serde_json::Value;

use super::{Call, Gateway, Sent, call::Found};
use crate::{
    auth::Caller,
    call::{
        self, Arguments, Code, Cursor, Exchange, Failure, Output, Reply, View, is_json, is_secret_name, needed_fields,
        plain,
    },
    catalog::Entry,
    manifest::{NamedCall, ReplyRule},
    openapi::one_or_many,
    plan::{cases, translated},
};

/// A read as its caller gave it, which is how `next` must give it back.
pub(super) struct Asked {
    found: Found,
    arguments: Arguments,
    rule: ReplyRule,
    cursor: Cursor,
}

impl Found {
    pub(super) fn is_tailored_read(&self) -> bool {
        let entry = self.entry();
        (entry.tailoring().is_some() || entry.named_call().is_some()) && entry.only_reads(entry.effect())
    }

    /// The operation that is sent.
    pub(super) fn called(&self) -> Self {
        Self { index: self.entry().called().operation().index, ..self.clone() }
    }

    /// Fills in the defaults, and checks the arguments against the operation's own description.
    pub(super) fn check(&self, arguments: &mut Arguments) -> Result<(), Failure> {
        let entry = self.entry();
        for (place, value) in entry.tailoring().into_iter().flat_map(|tailoring| &tailoring.defaults) {
            arguments.set_default(place, value);
        }
        let (description, rules) = (self.ready.catalog.description(), &self.ready.rules);
        if entry.named_call().is_none() {
            call::check(description, entry.operation(), arguments, rules)?;
            return self.admit_reply_type(arguments);
        }
        // What a named call does not declare would go nowhere.
        let rules = call::CheckRules { undeclared: crate::manifest::Undeclared::Refuse, ..rules.clone() };
        call::check(description, entry.operation(), arguments, &rules)
    }

    /// Fields are hidden and masked in JSON, so another form of the same reply would show them.
    fn admit_reply_type(&self, arguments: &Arguments) -> Result<(), Failure> {
        if arguments.header.get("Accept").and_then(Value::as_str).is_none_or(is_json) {
            return Ok(());
        }
        let (entry, description) = (self.entry(), self.ready.catalog.description());
        let operation = entry.operation();
        let withholds = entry.reply_rule().is_some_and(|rule| !rule.mask.is_empty() || !rule.hide.is_empty())
            || !description.secret_fields(operation).is_empty()
            || !description.reply_fields(operation, &|name, _| is_secret_name(name)).is_empty();
        if withholds && description.signature(operation).reply_types.iter().any(|name| is_json(name)) {
            return Err(Failure::new(
                Code::Forbidden,
                "this reply has hidden or masked fields, so it is offered only as JSON",
            )
            .hint("Leave header.Accept out."));
        }
        Ok(())
    }
}

impl Gateway {
    /// The call to send, and what its reply will need.
    pub(super) async fn tailor(
        &self,
        caller: &Caller,
        found: Found,
        mut arguments: Arguments,
        view: &mut View,
    ) -> Result<(Call, Asked), Failure> {
        let (entry, called) = (found.entry(), found.called());
        found.ready.admit(caller, entry, entry.effect(), entry.destroys())?;
        let mut rule = called.entry().reply_rule().cloned().unwrap_or_default();
        take_view(entry, &rule, &mut arguments, view);
        found.check(&mut arguments)?;
        let mut sent = arguments.clone();
        self.resolve_names(caller, &found, &mut sent).await?;
        let (mut cursor, mut keys) = (Cursor::default(), Vec::new());
        if let Some(named) = entry.named_call() {
            fit_rule(&mut rule, named, &arguments, view);
            entry.reply_rule().inspect(|own| rule.narrow(own));
            sent = translated(named, &sent)?;
            if let Some(keyset) = &named.keyset {
                cursor = pages::resume(keyset, &arguments, &mut sent)?;
                keys = vec!["id".into(), keyset.field.clone()];
            }
            self.resolve_names(caller, &called, &mut sent).await?;
        }
        if let (Some(parameter), Some(shown)) = (&rule.fields_parameter, &rule.show) {
            sent.query.insert(parameter.clone(), needed_fields(&[shown, &keys[..]].concat(), &view.select).into());
        }
        let call = self.prepare_found(caller, called, sent)?;
        Ok((call, Asked { found, arguments, rule, cursor }))
    }

    pub(super) async fn tailored_result(
        &self,
        call: &Call,
        asked: Asked,
        view: &View,
        address: &[(&str, &str)],
    ) -> Result<Output, Failure> {
        let found = asked.found.clone();
        let named = found.entry().named_call();
        if let Some(analysis) = named.and_then(|named| named.analysis.as_ref()) {
            let mut items = Vec::new();
            self.read_pages(&call.caller, &call.ready().name, &call.address(), |page| items.extend(page)).await?;
            let report = call::analyse(analysis, &items, asked.rule.show.as_deref().unwrap_or_default());
            let asked = Asked { rule: ReplyRule { show: None, ..asked.rule }, ..asked };
            return asked.result(&call.answered(Reply::json(&report)), view, address);
        }
        let sent = call.send_now().await?;
        match named.and_then(|named| named.keyset.as_ref()) {
            Some(keyset) => {
                let mut asked = asked;
                let page = asked.page(keyset, &sent, view, self.result_bytes())?;
                asked.result(&call.answered(Reply::json(&page)), view, address)
            }
            None => asked.result(&sent, view, address),
        }
    }
}

impl Asked {
    fn result(&self, sent: &Sent<'_>, view: &View, address: &[(&str, &str)]) -> Result<Output, Failure> {
        let signature = self.found.ready.catalog.description().signature(self.found.entry().operation());
        Exchange { signature, arguments: &self.arguments, rule: Some(&self.rule), offers: None, ..sent.exchange() }
            .result(view, address)
    }
}

/// The upstream's own selection of fields counts as `select`, which refuses a misspelt one. An
/// `offset` among a named call's arguments is the tool's.
fn take_view(entry: Entry<'_>, rule: &ReplyRule, arguments: &mut Arguments, view: &mut View) {
    let parameter = rule.fields_parameter.as_ref().filter(|_| rule.show.is_some());
    if let Some(fields) =
        parameter.and_then(|name| arguments.query.shift_remove(name)).filter(|fields| !fields.is_null())
    {
        for field in one_or_many(&fields) {
            view.select
                .extend(plain(field).split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from));
        }
    }
    if entry.named_call().is_some_and(|named| !named.arguments.contains_key("offset"))
        && let Some(offset) = arguments.query.get("offset").and_then(|offset| plain(offset).parse().ok())
    {
        arguments.query.shift_remove("offset");
        view.offset = offset;
    }
}

/// What a named call selects has been asked for.
fn fit_rule(rule: &mut ReplyRule, named: &NamedCall, arguments: &Arguments, view: &mut View) {
    let further: Vec<_> = cases(named, arguments).flat_map(|case| &case.select).cloned().collect();
    rule.hide.retain(|field| !named.select.contains(field) && !further.contains(field));
    if !named.select.is_empty() {
        rule.show = Some(named.select.clone());
    }
    for fields in rule.show.iter_mut().chain(Some(&mut view.select).filter(|own| !own.is_empty())) {
        let new: Vec<_> = further.iter().filter(|field| !fields.contains(field)).cloned().collect();
        fields.extend(new);
    }
    if let Some(length) = named.length.as_ref().and_then(|name| arguments.query.get(name)?.as_u64()) {
        let length = usize::try_from(length).unwrap_or(usize::MAX).max(1);
        rule.bounds.values_mut().for_each(|most| *most = length.min(*most));
    }
}
