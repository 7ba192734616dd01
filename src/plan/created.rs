//! Finds the object that a create made, from the upstream's reply.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Watch,
    change::rewrite,
    envelope,
    route::fill,
    values::{is_hidden, pluck, same},
};
use crate::{call::folded, manifest::percent_decoded};

/// What later changes of a batch can learn of a created object.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Created {
    /// The masked reply.
    pub reply: Value,
    /// The value that a read found it by.
    pub address: Option<Value>,
}

impl Created {
    /// `location` is the reply's `Location`, and `path` that of the request.
    pub fn new(reply: Option<Value>, location: Option<&str>, path: &str) -> Self {
        let under = format!("{}/", path.trim_end_matches('/'));
        let last = location.and_then(|location| Some(location.rsplit_once(&under)?.1.trim_end_matches('/')));
        let last = last.filter(|last| !last.is_empty() && !last.contains(['/', '?', '#']));
        let address = last.map(|last| percent_decoded(last).into());
        Self { reply: reply.unwrap_or_default(), address }
    }

    fn object(&self) -> &Value {
        unwrapped(&self.reply)
    }

    /// The addresses at which the object may be, the likeliest first, each with the value that fills
    /// the last variable. An id is not always the address: an issue may go by its number.
    pub fn candidates(&self, watch: &Watch) -> Vec<(Watch, Option<Value>)> {
        let mut watch = watch.clone();
        let mut is_filled = true;
        rewrite(&mut watch.read.arguments, |arguments| is_filled = fill(arguments, &json!({"reply": self.reply})));
        let Some(variable) = watch.last_variable().filter(|name| !watch.read.arguments.path.contains_key(*name)) else {
            let address = watch.address().cloned();
            return is_filled.then_some((watch, address)).into_iter().collect();
        };
        let variable = folded(variable);
        let members = || self.object().as_object().into_iter().flatten();
        let named = |name: &str| members().find(|(key, _)| folded(key) == name).map(|(_, value)| value);
        let usual = ["id", "number", "iid", "name", "slug", "key", "uuid", "uid", "login", "username", "code"];
        let hinted = usual.iter().filter(|name| variable.ends_with(**name));
        let fallback = usual[1..].iter().chain(&usual[..1]);
        let names = std::iter::once(&*variable).chain(hinted.chain(fallback).copied());
        let mut values = Vec::new();
        for value in self.address.iter().chain(names.filter_map(named)) {
            if (value.is_string() || value.is_number()) && !is_hidden(value) && !values.contains(&value) {
                values.push(value);
            }
        }
        let at = |value: &Value| (Watch { read: watch.read.of_item(value), ..watch.clone() }, Some(value.clone()));
        values.into_iter().take(4).map(at).collect()
    }

    /// Whether a read shows the very object that the reply told of.
    pub fn is_shown_by(&self, read: &Value, address: Option<&Value>) -> bool {
        let (own, read) = (self.object(), unwrapped(read));
        let identifiers = ["id", "uuid", "uid"].iter().find(|key| own.get(key).is_some() && read.get(key).is_some());
        if let Some(key) = identifiers {
            return same(own.get(key), read.get(key));
        }
        let scalars = own.as_object().into_iter().flatten().filter(|(_, value)| value.is_string() || value.is_number());
        let shared: Vec<_> = scalars.filter_map(|(key, value)| Some((value, read.get(key)?))).collect();
        match shared[..] {
            [] => address.is_some() && address == self.address.as_ref() || !own.is_object(),
            _ => shared.iter().all(|(own, read)| same(Some(own), Some(read))),
        }
    }

    /// The value for `{"$change": N}`: the field asked for, else its address in a path, else its id.
    pub fn value(&self, field: Option<&str>, in_path: bool) -> Option<Value> {
        let id = || self.object().get("id").cloned();
        let value = match field {
            Some(field) => pluck(self.object(), field).or_else(|| pluck(&self.reply, field)),
            None if in_path => self.address.clone(),
            None => id().or_else(|| self.address.clone()),
        };
        value.filter(|value| !value.is_null() && !is_hidden(value))
    }
}

/// The object inside an envelope, or inside the one member of a reply.
fn unwrapped(value: &Value) -> &Value {
    let inner = value.as_object().filter(|members| members.len() == 1).and_then(|members| members.values().next());
    inner.filter(|inner| inner.is_object()).unwrap_or_else(|| envelope::unwrapped(value))
}
