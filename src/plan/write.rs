//! One write, held against what a read showed of its object.

mod undoing;

use http::Method;
use serde_json::Value;

use super::{
    Account, Action, Address, DigestKey, Discretion, Field, Gap, Names, Route, Rules, Scope, Seen, Stale, Style, Undo,
    Watch, envelope,
    fields::{Comparison, Schemas},
    json_patch,
    values::{at, identity, is_hidden, is_starred, same, split, texts},
    without_uploads,
};
use crate::{
    call::{Arguments, Code, Failure, Masker, body_for},
    catalog::{Catalog, Entry},
    manifest::Effect,
    openapi::{BodyKind, one_or_many},
};

pub struct Write<'a> {
    catalog: &'a Catalog,
    entry: Entry<'a>,
    /// With its secrets masked, its private fields concealed and its uploads left out.
    pub shown: Address,
    pub discretion: Discretion,
    pub rules: Rules<'a>,
    pub route: Route,
    effect: Effect,
    style: Style,
    body_type: Option<(BodyKind, &'a str)>,
}

impl<'a> Write<'a> {
    /// `arguments` have been checked, and `effect` is theirs.
    pub fn new(
        catalog: &'a Catalog,
        entry: Entry<'a>,
        arguments: &Arguments,
        effect: Effect,
        masker: &Masker,
        digest_key: DigestKey,
    ) -> Self {
        let (operation, arguments) = (entry.operation(), &without_uploads(arguments));
        let rules = Rules::of(entry, arguments);
        let real = Address { operation: operation.key.clone(), arguments: arguments.clone() };
        let route = Route::find(catalog, entry, &real, &rules);
        let body = body_for(catalog.description().signature(operation), arguments);
        let body_type = body.map(|body| (body.kind, body.media_type.as_str()));
        let style = match body_type.map_or("", |(_, media_type)| media_type) {
            _ if operation.method == Method::PUT => Style::Replace,
            media_type if media_type.contains("merge-patch") => Style::MergePatch,
            _ if operation.method == Method::PATCH && arguments.body.as_ref().is_some_and(json_patch::is_one) => {
                Style::JsonPatch
            }
            _ => Style::Merge,
        };
        let private = route.watch().map_or_else(|| rules.private().collect(), |watch| watch.private.clone());
        let discretion =
            Discretion::new(catalog.description(), operation, arguments, private, masker.clone(), digest_key);
        let shown = Address { operation: real.operation, arguments: discretion.arguments(arguments) };
        Self { catalog, entry, shown, discretion, rules, route, effect, style, body_type }
    }

    pub fn is_sensitive(&self) -> bool {
        self.effect == Effect::Sensitive
    }

    /// Those of these fields that the description lists, so that their names are no caller's prose.
    pub fn declared<'f>(&self, fields: impl Iterator<Item = &'f String>) -> impl Iterator<Item = &'f String> {
        let schemas = Schemas::of(self.catalog, &self.shown, &Watch::default());
        fields.filter(move |field| !schemas.member(field).written.parts.is_empty())
    }

    /// What the write would do to the object as it was seen.
    pub fn forecast(&self, seen: &Seen) -> Account {
        let method = &self.entry.operation().method;
        let is_deletion = *method == Method::DELETE;
        let action = match (&self.route, seen) {
            _ if is_deletion => Action::Delete,
            _ if self.effect == Effect::Destructive && *method == Method::POST => Action::Other,
            (Route::Collection(_), _) => Action::Create,
            (Route::Object(_), Seen::Absent) if *method != Method::PATCH => Action::Create,
            _ if self.shown.arguments.body.is_none() => Action::Other,
            (Route::Object(_), _) => Action::Update,
            (Route::None, _) if matches!(*method, Method::PUT | Method::PATCH) => Action::Update,
            (Route::None, _) => Action::Other,
        };
        let mut account = Account { action, watch: self.route.watch().cloned(), ..Account::default() };
        let unwatched = Watch::default();
        let watch = account.watch.as_ref().unwrap_or(&unwatched);
        account.fields = match seen.value() {
            Some(object) if is_deletion && self.has_no_other_arguments(watch) => removed(object),
            before => self.compare(watch, before.filter(|_| action == Action::Update)),
        };
        let undo = self.undo(action, watch, &account.fields, seen);
        let extras: Vec<_> = self.other_query(watch).map(|name| format!("query.{name}")).collect();
        account.no_op = action == Action::Update
            && self.effect == Effect::Write
            && *method != Method::POST
            && extras.is_empty()
            && !account.fields.is_empty()
            && !account.fields.iter().any(Field::changes);
        if matches!(undo, Ok(Undo::Remove { .. })) {
            account.counts = self.counts(watch);
            account.needs_201 = self.rules.creates() != Some(true);
        }
        if matches!(undo, Ok(Undo::Restore(_))) {
            account.unseen = extras;
        }
        (account.why_not, account.undo) = (undo.as_ref().err().cloned(), undo.ok());
        account
    }

    /// Refuses what a rule forbids. `restating` is for an undo, which repeats fields as they are.
    pub fn enforce(&self, account: &Account, seen: &Seen, restating: bool, names: &Names) -> Result<(), Failure> {
        self.refuse_upstream_masks(account)?;
        let mut fields = account.fields.clone();
        match account.action {
            // Rules about fields say what may be written, and nothing is.
            Action::Delete => fields.retain(|field| field.after.is_some()),
            Action::Create => fields.iter_mut().for_each(|field| (field.before, field.gap) = (Some(Value::Null), None)),
            Action::Update if self.style == Style::Replace => {
                let schemas =
                    Schemas::of(self.catalog, &self.shown, account.watch.as_ref().unwrap_or(&Watch::default()));
                let is_known = |path: &[String], object: &Value| {
                    at(object, path).is_some()
                        || path.iter().fold(schemas.clone(), |of, key| of.member(key)).is_promised()
                };
                let unsent = self.rules.protected_fields().map(split);
                let unsent = unsent.filter(|path| !seen.value().is_some_and(|object| is_known(path, object)));
                let unsent = unsent.filter(|path| account.fields.iter().all(|field| !path.starts_with(&field.path)));
                fields.extend(unsent.map(|path| Field { path, gap: Some(Gap::Unreadable), ..Field::default() }));
            }
            _ => {}
        }
        self.rules.enforce(&fields, self.style, restating, names)
    }

    /// Refuses to store the stars that the upstream shows in place of a value.
    fn refuse_upstream_masks(&self, account: &Account) -> Result<(), Failure> {
        let repeats_mask = |field: &&Field| {
            let [shown, sent] =
                [&field.before, &field.after].map(|value| value.as_ref().map(texts).unwrap_or_default());
            sent.iter().any(|text| is_starred(text) && shown.contains(text))
        };
        let field = account.fields.iter().find(repeats_mask).map(Field::name);
        match field.or_else(|| self.discretion.withholds_stars().then(|| "a secret field".into())) {
            Some(field) => Err(Failure::invalid(format!("{field} holds a mask, which would overwrite its real value"))
                .hint("Leave that field out, or give its real value.")),
            None => Ok(()),
        }
    }

    /// The part of the object that the write depends on.
    pub fn scope(account: &Account, expect: &serde_json::Map<String, Value>) -> Scope {
        match account.action {
            Action::Delete => Scope::Whole,
            _ => {
                let touched = account.fields.iter().map(|field| field.path.clone());
                Scope::Fields(touched.chain(expect.keys().map(|name| split(name))).collect())
            }
        }
    }

    /// The expected values that do not hold.
    pub fn unmet(expect: &serde_json::Map<String, Value>, seen: &Seen) -> Result<Vec<Stale>, Failure> {
        if let (Seen::Unreadable(cause), false) = (seen, expect.is_empty()) {
            let message = "`expect` cannot be checked, since no read shows the object";
            return Err(cause.clone().unwrap_or_else(|| Failure::new(Code::InvalidArguments, message)));
        }
        let unmet = expect.iter().filter_map(|(field, expected)| {
            let found = seen.value().and_then(|object| match &split(field)[..] {
                // The caller has seen the object in its envelope.
                [first, rest @ ..]
                    if !rest.is_empty() && envelope::is_generic(first) && object.get(first).is_none() =>
                {
                    at(object, rest)
                }
                path => at(object, path),
            });
            let holds =
                found.is_some_and(|found| same(Some(found), Some(expected)) || identity(found) == identity(expected));
            let holds = holds && !is_hidden(expected);
            (!holds).then(|| Stale {
                field: field.clone(),
                expected: expected.clone(),
                found: found.cloned().unwrap_or_default(),
            })
        });
        Ok(unmet.collect())
    }

    fn compare(&self, watch: &Watch, before: Option<&Value>) -> Vec<Field> {
        let Some(sent) = &self.shown.arguments.body else { return Vec::new() };
        let mut schemas = Schemas::of(self.catalog, &self.shown, watch);
        if before.and_then(Value::as_object).is_none_or(serde_json::Map::is_empty) {
            // What the description promises of a read says nothing where the read showed nothing.
            schemas.read = schemas.description.flatten_all(None);
        }
        let depth = before.map_or(0, envelope::depth);
        let mut comparison = Comparison { style: self.style, watch, depth, fields: Vec::new() };
        let steps = one_or_many(sent);
        let Some(touched) = (self.style == Style::JsonPatch).then(|| json_patch::touched(steps)).flatten() else {
            comparison.walk(&[], sent, before, &schemas);
            return comparison.fields;
        };
        let after = before.and_then(|before| json_patch::applied(steps, before.clone()));
        let unread = Schemas::of(self.catalog, &self.shown, &Watch::default());
        for key in touched {
            let (old, member) = (before.and_then(|before| before.get(&key)), schemas.member(&key));
            match after.as_ref().map(|after| after.get(&key)) {
                Some(Some(new)) => comparison.walk(&[key], new, old, &member),
                Some(None) => comparison.leaf(&[key], None, old, &member),
                // What the steps make of the field is not known, so they stand for its value.
                None => comparison.leaf(&[key], Some(sent), None, &unread),
            }
        }
        comparison.fields.into_iter().map(|field| Field { left_out: false, ..field }).collect()
    }

    fn other_query(&self, watch: &Watch) -> impl Iterator<Item = &String> {
        let shared = watch.read.arguments.query.clone();
        self.shown.arguments.query.keys().filter(move |name| !shared.contains_key(*name))
    }

    /// Whether it takes all that the read shows, and not a part that other arguments pick.
    fn has_no_other_arguments(&self, watch: &Watch) -> bool {
        self.shown.arguments.body.is_none()
            && (self.other_query(watch).next().is_none() || self.shown.operation.trim_end_matches('/').ends_with('}'))
    }
}

fn removed(object: &Value) -> Vec<Field> {
    let gone = |path, value: &Value| Field { path, before: Some(value.clone()), ..Field::default() };
    match object {
        Value::Object(members) => members.iter().map(|(key, value)| gone(vec![key.clone()], value)).collect(),
        other => vec![gone(Vec::new(), other)],
    }
}
