//! Stand-ins for the property names that MCP clients refuse in a tool's schema.

use std::borrow::Cow;

const LONGEST: usize = 64;

fn is_portable(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}

/// The name as `^[a-zA-Z0-9_.-]{1,64}$` allows: `filter[id]` is `filter_id_`, and `$top` is `_top`.
pub fn portable_name(name: &str) -> Cow<'_, str> {
    match name {
        "" => "_".into(),
        _ if name.len() <= LONGEST && name.chars().all(is_portable) => name.into(),
        _ => name.chars().take(LONGEST).map(|character| if is_portable(character) { character } else { '_' }).collect(),
    }
}

/// The one name among `known` that `given` is, or stands in for.
pub fn real_name<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut meant = known.filter(|name| portable_name(name) == given);
    meant.next().filter(|first| meant.all(|other| other == *first))
}
