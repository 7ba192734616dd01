//! A description's prose, made short.

use std::borrow::Cow;

/// At most `most` bytes of the text, ending in `…` if that is not all.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let Some(room) = most.checked_sub('…'.len_utf8()) else { return "".into() };
    format!("{}…", text[..text.floor_char_boundary(room)].trim_end()).into()
}

/// The start of the text in at most `most` bytes, without line breaks or HTML's layout tags.
pub fn one_line(text: &str, most: usize) -> String {
    let mut line = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next().filter(|_| line.len() <= most.saturating_add(1)) {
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
