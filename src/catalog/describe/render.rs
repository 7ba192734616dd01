//! A schema as self-contained JSON Schema, in as much detail as fits.
//!
//! Each attempt stops once it has used its room, so the cost depends on the budget and not on how
//! far references fan out.

use serde_json::{Map, Value, json};

use super::{
    arguments::file_schema,
    pointer::{Place, step},
};
use crate::openapi::{Description, Flat, Keywords, Types, json_size, one_line, portable_name, real_name};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    /// An agent, which can follow a pointer.
    Reader,
    /// An MCP client, which refuses some names.
    Client,
}

#[derive(Clone, Copy)]
struct Detail {
    /// Levels of objects whose properties are listed.
    levels: usize,
    /// Bytes for each description, halved at each level.
    prose: usize,
    /// The most properties, alternatives or values that one schema lists.
    width: usize,
    /// The size past which an agent is better served by less.
    worth: usize,
}

const ALL: usize = usize::MAX;
const DETAILS: [Detail; 15] = {
    const fn detail(levels: usize, prose: usize, width: usize, worth: usize) -> Detail {
        Detail { levels, prose, width, worth }
    }
    [
        detail(8, 400, ALL, 3000),
        detail(4, 240, ALL, 5000),
        detail(3, 160, ALL, 7000),
        detail(2, 160, ALL, 8000),
        detail(2, 70, ALL, 8000),
        detail(1, 160, ALL, 10_000),
        detail(1, 70, ALL, 14_000),
        detail(1, 0, ALL, ALL),
        detail(1, 0, 200, ALL),
        detail(1, 0, 100, ALL),
        detail(1, 0, 70, ALL),
        detail(1, 0, 50, ALL),
        detail(1, 0, 25, ALL),
        detail(1, 0, 10, ALL),
        detail(1, 0, 3, ALL),
    ]
};
/// A longer list of values is shown whole only when it is what was asked for.
const MOST_VALUES: usize = 40;
/// Lists and alternatives can hold each other without end, and use up no level.
const DEEPEST: usize = 24;
const CONSTRAINTS: [&str; 13] = [
    "format",
    "default",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "deprecated",
];

pub(super) fn render<'a>(description: &'a Description, place: &Place<'a>, audience: Audience, budget: usize) -> Value {
    let attempt = |detail: Detail| {
        let room = budget.min(detail.worth);
        let pointer = place.pointer.clone();
        let mut renderer = Renderer { description, place, audience, detail, room, pointer, open: Vec::new() };
        let start = At { level: 0, depth: 0, skip: place.skip };
        renderer.schema(&place.flat, start).map(Value::Object).filter(|schema| json_size(schema) <= room)
    };
    DETAILS.into_iter().find_map(attempt).unwrap_or_else(|| typed(place.flat.types()).into())
}

struct Renderer<'a, 'b> {
    description: &'a Description,
    place: &'b Place<'a>,
    audience: Audience,
    detail: Detail,
    room: usize,
    pointer: String,
    /// The lists of properties being written, to tell when a schema holds itself.
    open: Vec<Vec<*const Value>>,
}

#[derive(Clone, Copy)]
struct At {
    level: usize,
    depth: usize,
    skip: usize,
}

impl<'a> Renderer<'a, '_> {
    /// `None` once the room is used up.
    fn schema(&mut self, flat: &Flat<'a>, at: At) -> Option<Keywords> {
        if flat.is_binary() && (self.place.takes_files || self.pointer.starts_with("/multipart/")) {
            let mut file = file_schema().as_object()?.clone();
            file.extend(self.prose(flat, at));
            return self.paid(file);
        }
        let mut schema = typed(flat.types());
        schema.extend(self.prose(flat, at));
        for keyword in CONSTRAINTS {
            let value = flat.get(keyword).filter(|value| is_worth_showing(keyword, value));
            schema.extend(value.filter(|_| self.detail.prose > 0).map(|value| (keyword.into(), value.clone())));
        }
        self.values(flat, at, &mut schema);
        let mut schema = self.paid(schema)?;
        let inner = At { depth: at.depth + 1, ..at };
        if at.depth == DEEPEST {
            self.mark(&mut schema, 0);
            return Some(schema);
        }
        if flat.types() != Types::ANY && flat.types().has(Types::ARRAY) {
            // Some clients refuse a list without `items`. Those of a tuple are left open.
            let items = if flat.get("prefixItems").is_some() { Map::new() } else { self.schema(&flat.items(), inner)? };
            schema.insert("items".into(), items.into());
        }
        self.properties(flat, inner, &mut schema)?;
        self.choices(flat, inner, &mut schema)?;
        Some(schema)
    }

    fn paid(&mut self, schema: Keywords) -> Option<Keywords> {
        self.room = self.room.checked_sub(json_size(&schema))?;
        Some(schema)
    }

    fn below(&mut self, name: &str, flat: &Flat<'a>, at: At) -> Option<Value> {
        let length = self.pointer.len();
        self.pointer += &step(name);
        let schema = self.schema(flat, At { skip: 0, ..at });
        self.pointer.truncate(length);
        schema.map(Value::Object)
    }

    /// Says that something is left out here, after the first `shown`.
    fn mark(&self, schema: &mut Keywords, shown: usize) {
        if self.audience == Audience::Reader {
            let pointer = if shown == 0 { self.pointer.clone() } else { format!("{}/@{shown}", self.pointer) };
            schema.insert("more".into(), pointer.into());
        } else if shown > 0 {
            schema.entry("description").or_insert("Takes more than is listed; see describe_operation.".into());
        }
    }

    fn prose(&self, flat: &Flat<'a>, at: At) -> Option<(String, Value)> {
        let most = match at.level {
            _ if at.depth == 0 => 4 * self.detail.prose,
            // What the gateway says of a whole group is never dropped.
            0 => self.detail.prose.max(240),
            level => self.detail.prose >> (level - 1),
        };
        let prose = one_line(flat.get("description")?.as_str().filter(|_| most >= 40)?, most);
        (!prose.is_empty()).then(|| ("description".into(), prose.into()))
    }

    fn values(&self, flat: &Flat<'a>, at: At, schema: &mut Keywords) {
        let Some(values) = flat.values() else { return };
        let is_asked_for = self.pointer == self.place.pointer;
        let most = if is_asked_for { self.detail.width } else { self.detail.width.min(MOST_VALUES) };
        if at.skip == 0 && values.len() <= most {
            let null = (flat.is_nullable() && !values.contains(&Value::Null)).then_some(Value::Null);
            schema.insert("enum".into(), values.iter().cloned().chain(null).collect());
            return;
        }
        let shown = if is_asked_for { most } else { 3 };
        schema.insert("examples".into(), values.iter().skip(at.skip).take(shown).cloned().collect());
        if at.skip.saturating_add(shown) < values.len() {
            self.mark(schema, if is_asked_for { at.skip + shown } else { 0 });
        }
    }

    fn properties(&mut self, flat: &Flat<'a>, at: At, schema: &mut Keywords) -> Option<()> {
        let identity: Vec<_> = flat.all("properties").map(std::ptr::from_ref).collect();
        let has_properties = !identity.is_empty();
        let is_groups = self.pointer.is_empty();
        let map_values = flat.get("additionalProperties").filter(|others| *others != false);
        if has_properties && (at.level >= self.detail.levels || self.open.contains(&identity)) {
            self.mark(schema, 0);
            return Some(());
        }
        if let Some(values) = map_values {
            let values = self.below("*", &self.description.flatten(values), at)?;
            schema.insert("additionalProperties".into(), if values == json!({}) { true.into() } else { values });
        }
        let is_reply = self.pointer.starts_with("/reply");
        let mut fields = flat.fields();
        fields.sort_by(|_, a, _, b| if is_groups { std::cmp::Ordering::Equal } else { b.required.cmp(&a.required) });
        let width = if is_groups { ALL } else { self.detail.width };
        let inner = At { level: at.level + usize::from(!is_groups), ..at };
        let (mut properties, mut required) = (Map::new(), Vec::new());
        self.open.push(identity);
        for (position, (&name, field)) in fields.iter().enumerate().skip(at.skip) {
            if properties.len() == width {
                self.mark(schema, position);
                break;
            }
            let flat = field.flatten();
            let listed = if self.audience == Audience::Client { portable_name(name) } else { name.into() };
            let is_ambiguous = listed != name && real_name(&listed, fields.keys().copied()).is_none();
            if is_ambiguous || flat.is(if is_reply { "writeOnly" } else { "readOnly" }) {
                continue;
            }
            self.room = self.room.checked_sub(listed.len() + 3)?;
            let mut property = self.below(name, &flat, inner)?;
            if listed != name {
                property["title"] = name.into();
            }
            required.extend(field.required.then(|| Value::from(&*listed)));
            properties.insert(listed.into(), property);
        }
        self.open.pop();
        schema.extend((!properties.is_empty() || is_groups).then(|| ("properties".into(), properties.into())));
        schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
        Some(())
    }

    fn choices(&mut self, flat: &Flat<'a>, at: At, schema: &mut Keywords) -> Option<()> {
        let mut numbered = 0..;
        let mut lists = Vec::new();
        for choice in &flat.choices {
            let mut list = Vec::new();
            for (alternative, number) in choice.iter().zip(&mut numbered).filter(|(_, number)| *number >= at.skip) {
                if list.len() == self.detail.width {
                    // A shortened choice would refuse the alternatives that it leaves out.
                    list.push(json!({}));
                    self.mark(schema, number);
                    break;
                }
                let flat = self.description.flatten(alternative);
                list.push(self.below(&number.to_string(), &flat, at)?);
            }
            list.dedup();
            list.extend((flat.is_nullable() && !list.is_empty()).then(|| json!({"type": "null"})));
            lists.extend((!list.is_empty()).then_some(list));
        }
        if lists.len() > 1 {
            schema.insert("allOf".into(), lists.into_iter().map(|list| json!({"anyOf": list})).collect());
        } else {
            schema.extend(lists.pop().map(|list| ("anyOf".into(), list.into())));
        }
        Some(())
    }
}

fn typed(types: Types) -> Keywords {
    let names: Vec<_> = types.names().collect();
    let value = match names[..] {
        _ if types == Types::ANY => return Map::new(),
        [] => return Map::new(),
        [name] => name.into(),
        _ => names.into(),
    };
    Map::from_iter([("type".into(), value)])
}

fn is_worth_showing(keyword: &str, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    let says_nothing = match keyword {
        "format" => ["int32", "int64", "float", "double"].contains(&text),
        "default" => value.is_null(),
        "minLength" | "minItems" => value == 0,
        // Dialects differ in these, and a client that cannot compile a pattern refuses the tool.
        "pattern" => {
            ["\\p", "\\P", "\\x{", "\\u{"].iter().any(|odd| text.contains(odd))
                || text.replace("(?:", "").contains("(?")
        }
        _ => false,
    };
    !says_nothing && json_size(value) <= 160
}
