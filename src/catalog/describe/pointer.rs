//! The way into a deep schema: `/body/spec/containers/0/@40`.
//!
//! A step is a property's name, an alternative's number, or `*` for a map's values. Lists are passed
//! through. A last step `@N` skips the first N properties, alternatives or values.

use serde_json::Value;

use crate::{
    manifest::nearest,
    openapi::{BodyKind, Description, Flat, Signature, clip},
};

const MOST_STEPS: usize = 128;

/// A pointer that leads nowhere.
#[derive(Debug, thiserror::Error)]
#[error("there is no schema `{step}` at `{parent}`; {advice}")]
pub struct NoSuchSchema {
    step: String,
    parent: String,
    advice: String,
}

pub(super) struct Place<'a> {
    pub flat: Flat<'a>,
    /// Empty for the arguments as a whole.
    pub pointer: String,
    pub skip: usize,
    pub takes_files: bool,
}

pub(super) fn step(name: &str) -> String {
    format!("/{}", name.replace('~', "~0").replace('/', "~1"))
}

impl<'a> Place<'a> {
    pub fn root(description: &'a Description, arguments: &'a Value) -> Self {
        Self { flat: description.flatten(arguments), pointer: String::new(), skip: 0, takes_files: false }
    }

    pub fn find(
        description: &'a Description,
        signature: &'a Signature,
        arguments: &'a Value,
        pointer: &str,
    ) -> Result<Self, NoSuchSchema> {
        let pointer = pointer.trim().trim_start_matches('#');
        let steps = pointer.split(if pointer.contains('/') { '/' } else { '.' }).filter(|step| !step.is_empty());
        let mut steps = steps.take(MOST_STEPS).map(|step| step.replace("~1", "/").replace("~0", "~"));
        let mut place = Self::root(description, arguments);
        while let Some(name) = steps.next() {
            let is_root = place.pointer.is_empty();
            if let Some(reply) = signature.reply.as_ref().filter(|_| is_root && name == "reply") {
                place.enter(&name, description.flatten(reply));
            } else if is_root && name == "bodies" {
                let number = steps.next().unwrap_or_default();
                place.pointer += "/bodies";
                let numbers = (0..signature.bodies.len()).map(|number| number.to_string()).collect();
                let body = number.parse().ok().and_then(|number: usize| signature.bodies.get(number));
                let body = body.ok_or_else(|| place.dead_end(&number, numbers))?;
                place.takes_files = body.kind == BodyKind::Multipart;
                place.enter(&number, description.flatten(&body.schema));
            } else if let Some(inner) = member(description, &through_lists(&place.flat), &name) {
                place.takes_files |= is_root && name == "multipart";
                place.enter(&name, inner);
            } else if let Some(skip) = name.strip_prefix('@').and_then(|skip| skip.parse().ok()) {
                place.skip = skip;
            } else if !["arguments", "properties", "items", "anyOf"].contains(&&*name) {
                let reply = signature.reply.as_ref().filter(|_| is_root).map(|_| "reply".into());
                return Err(place.dead_end(&name, members(&through_lists(&place.flat)).chain(reply).collect()));
            }
        }
        Ok(place)
    }

    fn enter(&mut self, name: &str, flat: Flat<'a>) {
        self.pointer += &step(name);
        self.flat = flat;
    }

    fn dead_end(&self, step: &str, known: Vec<String>) -> NoSuchSchema {
        let advice = match nearest(step, known.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{}`?", clip(near, 100)),
            None if known.is_empty() => "it has no parts".into(),
            None => format!("it has {}", clip(&known.join(", "), 300)),
        };
        let parent = if self.pointer.is_empty() { "/".into() } else { clip(&self.pointer, 300).into() };
        NoSuchSchema { step: clip(step, 100).into(), parent, advice }
    }
}

fn through_lists<'a>(flat: &Flat<'a>) -> Flat<'a> {
    let inner = |flat: &Flat<'a>| (flat.get("items").is_some() && members(flat).next().is_none()).then(|| flat.items());
    std::iter::successors(Some(flat.clone()), inner).take(MOST_STEPS).last().unwrap_or_else(|| flat.clone())
}

fn members(flat: &Flat<'_>) -> impl Iterator<Item = String> {
    let alternatives = (0..flat.choices.iter().flatten().count()).map(|number| number.to_string());
    flat.fields().into_keys().map(String::from).chain(alternatives)
}

fn member<'a>(description: &'a Description, flat: &Flat<'a>, name: &str) -> Option<Flat<'a>> {
    let field = |flat: &Flat<'a>| Some(flat.fields().get(name)?.flatten());
    let alternatives = || flat.choices.iter().flatten().map(|alternative| description.flatten(alternative));
    field(flat)
        .or_else(|| alternatives().nth(name.parse().ok()?))
        .or_else(|| flat.get("additionalProperties").filter(|_| name == "*").map(|values| description.flatten(values)))
        .or_else(|| alternatives().find_map(|alternative| field(&through_lists(&alternative))))
}
