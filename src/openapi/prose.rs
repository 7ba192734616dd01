//! Text measured and made short.

use std::borrow::Cow;

use serde::Serialize;

/// The length of a value as compact JSON.
pub fn json_size(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// At most `most` bytes of the text, ending in `…` if that is not all.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let Some(room) = most.checked_sub('…'.len_utf8()) else { return "".into() };
    format!("{}…", text[..text.floor_char_boundary(room)].trim_end()).into()
}

/// The start of the text in at most `most` bytes, without line breaks, links' targets or layout tags.
pub fn one_line(text: &str, most: usize) -> String {
    let mut line = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next().filter(|_| line.len() <= most.saturating_add(1)) {
        if let Some(length) = link_target(rest)
            && let Some(opening) = line.rfind('[')
        {
            line.remove(opening);
            rest = &rest[length..];
            continue;
        }
        let tag = if next == '<' { layout_tag(rest) } else { None };
        rest = &rest[tag.map_or(next.len_utf8(), |(length, _)| length)..];
        match tag {
            Some((_, false)) => {}
            None if !next.is_whitespace() && !next.is_control() => line.push(next),
            _ if line.is_empty() || line.ends_with(' ') => {}
            _ => line.push(' '),
        }
    }
    clip(line.trim_end(), most).into_owned()
}

/// The length of the `](https://…)` that opens the text.
fn link_target(text: &str) -> Option<usize> {
    text.starts_with("](http").then(|| text.bytes().take(400).position(|byte| byte == b')'))?.map(|end| end + 1)
}

/// The length of the tag that opens the text, and whether it parts words. `<id>` is no tag.
fn layout_tag(text: &str) -> Option<(usize, bool)> {
    let end = text.bytes().take(300).position(|byte| byte == b'>')?;
    match text[1..end].trim_matches('/').split(' ').next()? {
        "p" | "br" | "li" | "ul" | "ol" | "div" | "dl" | "dt" | "dd" | "note" | "important" => Some((end + 1, true)),
        "a" | "b" | "i" | "em" | "strong" | "code" | "span" => Some((end + 1, false)),
        _ => None,
    }
}

pub(super) fn first_sentence(text: &str, most: usize) -> String {
    let paragraph = text.trim_start().lines().take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" ");
    let mut line = one_line(paragraph.trim_start_matches('#'), most);
    let ends_sentence = |at: &usize| !["e.g", "i.e"].iter().any(|short| line[..*at].ends_with(short));
    if let Some(end) = line.match_indices(". ").map(|(at, _)| at).find(ends_sentence) {
        line.truncate(end + 1);
    }
    line
}

/// Spells out what could move the cursor, reorder the line or hide in it. The escapes are JSON's,
/// so JSON keeps its meaning.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\n') {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}
