//! The shape of a reply, with a type's name for each value: enough to write a `select`.

use serde_json::{Map, Value, json};

use crate::openapi::{Description, Flat, Signature, Types, clip, json_size};

/// Levels of objects, the most fields in each, and the bytes that this much is worth.
const DETAILS: [(usize, usize, usize); 6] =
    [(4, 200, 800), (3, 200, 1200), (2, 200, 2000), (1, 200, 2500), (1, 50, 2500), (1, 12, 2500)];
const REST: &str = "…";

pub(super) fn reply(description: &Description, signature: &Signature, budget: usize) -> Option<Value> {
    let Some(schema) = &signature.reply else {
        let types = signature.reply_types.join(", ");
        return (!types.is_empty()).then(|| clip(&types, budget.min(120)).into());
    };
    let flat = description.flatten(schema);
    DETAILS.into_iter().find_map(|(levels, width, worth)| {
        let room = worth.min(budget);
        Shaper { width, room }.shape(&flat, levels).filter(|shape| json_size(shape) <= room)
    })
}

struct Shaper {
    width: usize,
    room: usize,
}

impl Shaper {
    fn shape(&mut self, flat: &Flat<'_>, levels: usize) -> Option<Value> {
        self.room = self.room.checked_sub(4)?;
        let mut lists = 0;
        let mut flat = richest(flat);
        while flat.get("items").is_some() && lists < 4 {
            (flat, lists) = (richest(&flat.items()), lists + 1);
        }
        let inner = match flat.get("properties") {
            None => type_names(&flat).into(),
            Some(_) if levels == 0 => format!("{{{REST}}}").into(),
            Some(_) => self.fields(&flat, levels)?.into(),
        };
        Some((0..lists).fold(inner, |inner, _| json!([inner])))
    }

    fn fields(&mut self, flat: &Flat<'_>, levels: usize) -> Option<Map<String, Value>> {
        let mut shape = Map::new();
        let fields = flat.fields();
        for (name, field) in fields.iter().take(self.width).filter(|(_, field)| !field.is_write_only()) {
            self.room = self.room.checked_sub(name.len() + 4)?;
            shape.insert((*name).into(), self.shape(&field.flatten(), levels - 1)?);
        }
        if fields.len() > self.width {
            shape.insert(REST.into(), format!("{} more", fields.len() - self.width).into());
        }
        Some(shape)
    }
}

/// The first alternative that has structure, where there is a choice.
fn richest<'a>(flat: &Flat<'a>) -> Flat<'a> {
    let has_structure = |flat: &Flat<'_>| flat.get("properties").or(flat.get("items")).is_some();
    flat.alternatives().find(has_structure).unwrap_or_else(|| flat.clone())
}

/// Such as `string|null`.
pub(super) fn type_names(flat: &Flat<'_>) -> String {
    let of_alternatives = flat.alternatives().map(|alternative| alternative.types()).reduce(Types::or);
    match of_alternatives.unwrap_or_else(|| flat.types()) {
        Types::ANY => "any".into(),
        types => types.names().collect::<Vec<_>>().join("|"),
    }
}
