//! The words of an operation's arguments and reply, for an index of all operations.

use serde_json::Value;

use super::{Description, Flat, Operation, Signature, clip, parameters::Declared, signature::Reader};

const MOST_VALUES: usize = 24;
const MOST_FIELDS: usize = 100;
/// In all its alternatives, inner fields included.
const MOST_FIELDS_OF_BODY: usize = 2000;
const MOST_ALTERNATIVES: usize = 16;
const LONGEST_TEXT: usize = 160;
/// The bytes of shared parameters, bodies and responses that are read for one operation.
const MOST_COPIED: usize = 128 << 10;
/// A reply with no more fields than this may be a mere wrapper, such as `{data, next}`.
const WRAPPER_FIELDS: usize = 7;
/// Likewise a body, such as `{data}`.
const BODY_WRAPPER_FIELDS: usize = 2;

/// How directly a text speaks of an operation.
#[derive(Clone, Copy)]
pub enum Wording {
    /// The name of a parameter or of a field of the body, or a value that one can take.
    Argument,
    /// What is said of an argument, the name of a field inside one, or of a field that a GET returns.
    Detail,
}

type Note<'a> = &'a mut dyn FnMut(&str, Wording);

impl Description {
    /// Gives `note` the first texts of each kind. They are read without the operation's signature and not kept.
    pub fn wording(&self, operation: &Operation, note: Note<'_>) {
        let note: Note<'_> = &mut |text, wording| note(&clip(text, LONGEST_TEXT), wording);
        let mut reader = Reader::new(self, self.written(operation), MOST_COPIED);
        let (of_body, others): (Vec<_>, Vec<_>) =
            reader.declared_parameters().into_iter().partition(Declared::is_of_body);
        for Declared { name, written, .. } in &others {
            let values = written.get("schema").unwrap_or(written)["enum"].as_array();
            note_argument(name, values.map(Vec::as_slice), written.get("description"), note);
        }
        let mut signature = Signature::default();
        reader.bodies(operation, of_body, &mut signature);
        if let Some(body) = signature.bodies.first() {
            note_body(&self.flatten(&body.schema), note);
        }
        if operation.method == "GET"
            && let Some(reply) = reader.replies().schemas.first()
        {
            note_reply(self.flatten(reply), true, note);
        }
    }
}

fn note_argument(name: &str, values: Option<&[Value]>, description: Option<&Value>, note: Note<'_>) {
    note(name, Wording::Argument);
    let values = values.into_iter().flatten().filter_map(Value::as_str);
    values.take(MOST_VALUES).for_each(|value| note(value, Wording::Argument));
    description.and_then(Value::as_str).into_iter().for_each(|text| note(text, Wording::Detail));
}

fn note_body(body: &Flat<'_>, note: Note<'_>) {
    let mut room = MOST_FIELDS_OF_BODY;
    for form in [one_of_list(body.clone())].into_iter().chain(body.alternatives().take(MOST_ALTERNATIVES)) {
        note_fields(&form, true, &mut room, note);
    }
}

fn note_fields(object: &Flat<'_>, is_outermost: bool, room: &mut usize, note: Note<'_>) {
    let fields = object.first_fields(MOST_FIELDS);
    for (name, field) in &fields {
        let Some(left) = room.checked_sub(1) else { return };
        *room = left;
        let field = field.flatten();
        let description = field.get("description");
        let field = one_of_list(field);
        if field.is("readOnly") {
            continue;
        }
        note_argument(name, field.values(), description, note);
        if is_outermost && fields.len() <= BODY_WRAPPER_FIELDS {
            note_fields(&field, false, room, note);
        } else if is_outermost {
            let inner = field.first_fields(MOST_FIELDS);
            *room = room.saturating_sub(inner.len());
            inner.keys().for_each(|name| note(name, Wording::Detail));
        }
    }
}

fn note_reply(reply: Flat<'_>, may_wrap: bool, note: Note<'_>) {
    let fields = one_of_list(reply).first_fields(MOST_FIELDS);
    for (name, field) in &fields {
        note(name, Wording::Detail);
        if may_wrap && fields.len() <= WRAPPER_FIELDS {
            note_reply(field.flatten(), false, note);
        }
    }
}

/// A list's item, and anything else as it is.
fn one_of_list(schema: Flat<'_>) -> Flat<'_> {
    if schema.get("items").is_some() { schema.items() } else { schema }
}
