//! Stand-ins for the property names that MCP clients refuse in a tool's schema.

use std::borrow::Cow;

const LONGEST: usize = 64;

fn portable(name: &str) -> impl Iterator<Item = char> {
    let is_kept = |character: char| character.is_ascii_alphanumeric() || matches!(character, '.' | '-');
    let characters = name.chars().take(LONGEST).map(move |character| if is_kept(character) { character } else { '_' });
    characters.chain(name.is_empty().then_some('_'))
}

/// The name as `^[a-zA-Z0-9_.-]{1,64}$` allows: `filter[id]` is `filter_id_`, and `$top` is `_top`.
pub fn portable_name(name: &str) -> Cow<'_, str> {
    if portable(name).eq(name.chars()) { name.into() } else { portable(name).collect() }
}

/// The one name among `known` that `given` is, or stands in for.
pub fn real_name<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut meant = known.filter(|name| portable(name).eq(given.chars()));
    meant.next().filter(|first| meant.all(|other| other == *first))
}
