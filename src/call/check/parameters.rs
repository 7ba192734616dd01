//! The groups `path`, `query`, `header` and `cookie`.

use serde_json::{Map, Value};

use super::{
    Checker,
    findings::Findings,
    walk::{Manner, Walker},
};
use crate::openapi::{Location, Parameter, Style, Types, is_among, real_name};

impl Checker<'_> {
    pub(super) fn parameters(&self, location: Location, group: &mut Map<String, Value>) -> Findings {
        let mut findings = Findings::default();
        self.respell(location, group);
        group.retain(|name, value| {
            let parameter = self.declared(location).find(|parameter| parameter.name == *name);
            let is_absent = value.is_null() && parameter.is_some_and(|parameter| self.null_leaves_out(parameter));
            if !is_absent && !findings.is_full() {
                findings.within(&**name, self.argument(location, name, parameter, value));
            }
            !is_absent
        });
        for parameter in self.declared(location).filter(|one| one.required && !group.contains_key(&one.name)) {
            findings.within(&*parameter.name, Findings::fault("is required"));
        }
        findings
    }

    fn declared(&self, location: Location) -> impl Iterator<Item = &Parameter> + Clone {
        let is_open = move |one: &&Parameter| !is_among(&self.rules.supplied, location, &one.name);
        self.signature.parameters.iter().filter(move |one| one.location == location).filter(is_open)
    }

    /// Gives the declared name to a header in another case, and to a direct tool's stand-in.
    fn respell(&self, location: Location, group: &mut Map<String, Value>) {
        let names = || self.declared(location).map(|parameter| &*parameter.name);
        let mut respelt = Vec::new();
        for given in group.keys().filter(|given| names().all(|name| name != *given)) {
            let header = names().find(|name| location == Location::Header && name.eq_ignore_ascii_case(given));
            respelt.extend(header.or_else(|| real_name(given, names())).map(|name| (given.clone(), name)));
        }
        for (given, name) in respelt {
            if !group.contains_key(name)
                && let Some(value) = group.shift_remove(&given)
            {
                group.insert(name.into(), value);
            }
        }
    }

    /// A write whose filter is silently dropped might change everything.
    fn null_leaves_out(&self, parameter: &Parameter) -> bool {
        self.operation.method.is_safe() || parameter.location != Location::Query
    }

    fn is_off_limits(&self, location: Location, name: &str) -> bool {
        self.description.is_reserved(location, name) || is_among(&self.rules.supplied, location, name)
    }

    fn argument(&self, location: Location, name: &str, parameter: Option<&Parameter>, value: &mut Value) -> Findings {
        let findings = match parameter {
            None if self.is_off_limits(location, name) => return off_limits(location, name),
            None if location != Location::Query || !self.allows_undeclared() => return self.undeclared(location, name),
            _ if value.is_null() => {
                return Findings::fault("is null, which a URL cannot express; give a value or leave it out");
            }
            None => Findings::default(),
            Some(parameter) => {
                let in_pairs = parameter.encoding.content_type.is_none();
                let manner = Manner { open: self.allows_undeclared(), in_pairs, ..Manner::default() };
                Walker::new(self.description, manner).settle(&parameter.schema, value)
            }
        };
        let spreads = parameter.map(|parameter| &parameter.encoding).is_none_or(|encoding| match encoding.style {
            Style::WholeQuery => true,
            Style::DeepObject => false,
            _ => encoding.explode && matches!(location, Location::Query | Location::Cookie),
        });
        match value {
            Value::Object(members) if spreads => self.spread(location, members, findings),
            _ => findings,
        }
    }

    /// The keys of an exploded object are sent as names of their own, so they are held to the same rules.
    fn spread(&self, location: Location, members: &Map<String, Value>, mut findings: Findings) -> Findings {
        let fixed = self.operation.path.split_once('?').map_or("", |(_, query)| query);
        for key in members.keys() {
            let is_taken = fixed.split('&').any(|pair| pair.split('=').next() == Some(key))
                || self.declared(location).any(|other| other.name == *key && !self.is_object(other));
            if !findings.is_full() && (is_taken || self.is_off_limits(location, key)) {
                findings.within(&**key, Findings::fault("would set another parameter, so it cannot be given here"));
            }
        }
        findings
    }

    fn is_object(&self, parameter: &Parameter) -> bool {
        self.description.flatten(&parameter.schema).types().has(Types::OBJECT)
    }

    fn undeclared(&self, location: Location, name: &str) -> Findings {
        let in_body = || {
            let body = self.signature.bodies.first()?;
            self.description.flatten(&body.schema).fields().contains_key(name).then_some("body")
        };
        let elsewhere = Location::ALL.into_iter().find(|other| self.declared(*other).any(|one| one.name == name));
        match elsewhere.map(Location::name).or_else(in_body) {
            Some(group) => Findings::fault(format!("belongs in `{group}`")),
            None => Findings::unknown(name, self.declared(location).map(|parameter| &*parameter.name)),
        }
    }
}

fn off_limits(location: Location, name: &str) -> Findings {
    Findings::fault(if location == Location::Header && name.eq_ignore_ascii_case("content-type") {
        "cannot be set; give `content_type` beside the body"
    } else {
        "is the gateway's to set; leave it out"
    })
}
