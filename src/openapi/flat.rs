//! A schema seen through its references and `allOf`, as one.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Description, Types, allowed_values};

/// A schema's own keywords.
pub type Keywords = Map<String, Value>;

/// The most schemas that are followed for one value, and the longest way to one.
const MOST_PARTS: usize = 2048;
const DEEPEST: usize = 64;

/// Which of the schemas that apply to a value to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Those that it must meet: `$ref` and `allOf`.
    Certain,
    /// Also those that it may: `anyOf`, `oneOf` and conditions.
    Possible,
}

/// All that a value must meet, as one schema. A choice between null and one other is seen through.
#[derive(Clone, Debug)]
pub struct Flat<'a> {
    description: &'a Description,
    pub parts: Vec<&'a Keywords>,
    /// Each `anyOf` or `oneOf` that offers a real choice, without its null.
    pub choices: Vec<Vec<&'a Value>>,
    nullable: bool,
}

/// A property of an object.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// Its schema in each part that declares it.
    pub schemas: Vec<&'a Value>,
    pub required: bool,
    description: &'a Description,
}

fn is_among(parts: &[&Keywords], schema: &Keywords) -> bool {
    parts.iter().any(|part| std::ptr::eq(*part, schema))
}

impl Description {
    /// Adds a schema and those that it reaches to `parts`, each once, so that cycles end.
    pub fn gather<'a>(&'a self, schema: &'a Value, reach: Reach, parts: &mut Vec<&'a Keywords>) {
        schema.as_object().into_iter().for_each(|schema| self.gather_below(schema, reach, parts, 0));
    }

    fn gather_below<'a>(&'a self, schema: &'a Keywords, reach: Reach, parts: &mut Vec<&'a Keywords>, depth: usize) {
        if !is_among(parts, schema) {
            self.gather_new(schema, reach, parts, depth);
        }
    }

    /// What is written inside a new schema is new too, so only a reference can lead to a known one.
    fn gather_new<'a>(&'a self, schema: &'a Keywords, reach: Reach, parts: &mut Vec<&'a Keywords>, depth: usize) {
        if depth == DEEPEST || parts.len() == MOST_PARTS {
            return;
        }
        parts.push(schema);
        for (keyword, value) in schema {
            let mut enter = |schema: &'a Value| {
                schema.as_object().into_iter().for_each(|schema| self.gather_new(schema, reach, parts, depth + 1));
            };
            match (&**keyword, value, reach) {
                ("$ref", Value::String(reference), _) => {
                    let target = self.definition(reference).and_then(Value::as_object);
                    target.into_iter().for_each(|target| self.gather_below(target, reach, parts, depth + 1));
                }
                ("allOf", Value::Array(list), _) | ("anyOf" | "oneOf", Value::Array(list), Reach::Possible) => {
                    list.iter().take(MOST_PARTS).for_each(enter);
                }
                ("if" | "then" | "else", _, Reach::Possible) => enter(value),
                ("dependentSchemas", Value::Object(map), Reach::Possible) => map.values().for_each(enter),
                _ => {}
            }
        }
    }

    pub fn flatten<'a>(&'a self, schema: &'a Value) -> Flat<'a> {
        self.flatten_all([schema])
    }

    /// Flattens several schemas that all apply to one value.
    pub fn flatten_all<'a>(&'a self, schemas: impl IntoIterator<Item = &'a Value>) -> Flat<'a> {
        let mut flat = Flat { description: self, parts: Vec::new(), choices: Vec::new(), nullable: false };
        schemas.into_iter().for_each(|schema| flat.add(schema));
        flat
    }
}

impl<'a> Flat<'a> {
    /// Adds a schema that the value must also meet, such as the alternative that was chosen.
    pub fn add(&mut self, schema: &'a Value) {
        let mut next = self.parts.len();
        self.description.gather(schema, Reach::Certain, &mut self.parts);
        while let Some(part) = self.parts.get(next).copied() {
            next += 1;
            for listed in ["anyOf", "oneOf"].into_iter().filter_map(|keyword| part.get(keyword)?.as_array()) {
                let others: Vec<_> = listed.iter().filter(|schema| schema["type"] != "null").collect();
                self.nullable |= others.len() < listed.len() && Types::allowed_by(&self.parts).has(Types::NULL);
                match others[..] {
                    [] => self.description.gather(&listed[0], Reach::Certain, &mut self.parts),
                    [only] => self.description.gather(only, Reach::Certain, &mut self.parts),
                    _ => self.choices.push(others),
                }
            }
        }
    }

    /// Itself with each alternative of its first choice in turn.
    pub fn alternatives(&self) -> impl Iterator<Item = Self> {
        self.choices.first().into_iter().flatten().map(|alternative| {
            let mut chosen = Self { parts: self.parts.clone(), choices: self.choices[1..].to_vec(), ..*self };
            chosen.add(alternative);
            chosen
        })
    }

    /// Itself with the schema that a `discriminator` names for this object: an alternative, or a subtype.
    pub fn discriminated(&self, object: &Value) -> Option<Self> {
        let description = self.description;
        object.as_object()?;
        self.parts.iter().find_map(|base| {
            let discriminator = base.get("discriminator")?;
            let tag = object.get(discriminator["propertyName"].as_str()?)?.as_str()?;
            let named = description.subtype(discriminator, tag)?;
            let is_named = |alternative: &&Value| {
                let target = alternative["$ref"].as_str().and_then(|reference| description.definition(reference));
                target.is_some_and(|target| std::ptr::eq(target, named))
            };
            let mut chosen = self.clone();
            chosen.choices.retain(|choice| !choice.iter().any(is_named));
            let fits = chosen.choices.len() < self.choices.len() || is_among(&description.flatten(named).parts, base);
            chosen.add(named);
            (fits && chosen.parts.len() > self.parts.len()).then_some(chosen)
        })
    }

    /// Its parts, and all that may apply besides.
    pub fn possible(&self) -> Vec<&'a Keywords> {
        let mut parts = Vec::new();
        self.parts.iter().for_each(|part| self.description.gather_below(part, Reach::Possible, &mut parts, 0));
        parts
    }

    /// A keyword's value in each part that has it, the outermost first.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.all(keyword).next()
    }

    /// Whether a switch such as `readOnly` is on, in the outermost part that has it.
    pub fn is(&self, keyword: &str) -> bool {
        self.get(keyword).is_some_and(|switch| switch == true)
    }

    /// Whether null is offered as an alternative.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// The types that it states, or else those that its keywords imply.
    pub fn types(&self) -> Types {
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| self.get(keyword).is_some());
        let types = match (Types::allowed_by(&self.parts), self.values()) {
            (Types::ANY, Some(values)) => values.iter().map(Types::of).fold(Types::NONE, Types::or),
            (Types::ANY, _) if has(&["properties", "additionalProperties", "required"]) => Types::OBJECT,
            (Types::ANY, _) if has(&["items", "prefixItems"]) => Types::ARRAY,
            (stated, _) => stated,
        };
        if self.nullable { types.or(Types::NULL) } else { types }
    }

    /// The values of its narrowest `enum` or `const`.
    pub fn values(&self) -> Option<&'a [Value]> {
        self.parts.iter().filter_map(|part| allowed_values(part)).min_by_key(|values| values.len())
    }

    /// Whether it stands for the bytes of a file.
    pub fn is_binary(&self) -> bool {
        let raw = self.get("contentMediaType").is_some_and(|media| {
            media.as_str().is_some_and(|media| !media.starts_with("text/") && !media.ends_with("json"))
        });
        self.types().has(Types::STRING)
            && (self.all("format").any(|format| format == "binary") || (raw && self.get("contentEncoding").is_none()))
    }

    pub fn items(&self) -> Flat<'a> {
        self.description.flatten_all(self.all("items"))
    }

    /// An object's properties in order, with any that are required and not described.
    pub fn fields(&self) -> IndexMap<&'a str, Field<'a>> {
        self.first_fields(usize::MAX)
    }

    /// As [`Self::fields`], of no more than so many properties and so many required names.
    pub fn first_fields(&self, most: usize) -> IndexMap<&'a str, Field<'a>> {
        let new = || Field { schemas: Vec::new(), required: false, description: self.description };
        let mut fields = IndexMap::new();
        for (name, schema) in self.all("properties").filter_map(Value::as_object).flatten().take(most) {
            fields.entry(&**name).or_insert_with(new).schemas.push(schema);
        }
        for name in self.all("required").filter_map(Value::as_array).flatten().take(most).filter_map(Value::as_str) {
            fields.entry(name).or_insert_with(new).required = true;
        }
        fields
    }
}

impl<'a> Field<'a> {
    pub fn flatten(&self) -> Flat<'a> {
        self.description.flatten_all(self.schemas.iter().copied())
    }

    pub fn is_read_only(&self) -> bool {
        self.flatten().is("readOnly")
    }

    pub fn is_write_only(&self) -> bool {
        self.flatten().is("writeOnly")
    }
}
