//! The ways in which servers and proxies may read one path.

/// Far more than any real path has. The work grows with it for each reading.
const MOST_SEGMENTS: usize = 1000;

type Habit = for<'a> fn(&[&'a str]) -> Vec<&'a str>;

/// What some do to a path once it is decoded, in the order in which they would.
const HABITS: [Habit; 7] = [
    |segments| segments.iter().flat_map(|segment| segment.split('/')).collect(),
    |segments| segments.iter().flat_map(|segment| segment.split('\\')).collect(),
    end_at_query,
    drop_format,
    |segments| segments.iter().filter_map(|segment| segment.split(';').next()).collect(),
    |segments| segments.iter().map(|segment| segment.trim()).collect(),
    resolve_dots,
];

/// The decoded segments as they are, and after each mix of habits. `None` if they are too many to judge.
pub fn readings(segments: Vec<&str>) -> Option<Vec<Vec<&str>>> {
    let is_plain = |segment: &&str| segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if segments.iter().all(is_plain) {
        return Some(vec![segments]);
    }
    if segments.iter().flat_map(|segment| segment.split(['/', '\\'])).count() > MOST_SEGMENTS {
        return None;
    }
    let mut readings = vec![segments];
    for habit in HABITS {
        for at in 0..readings.len() {
            let mut reading = habit(&readings[at]);
            reading.retain(|segment| !segment.is_empty());
            if !readings.contains(&reading) {
                readings.push(reading);
            }
        }
    }
    Some(readings)
}

fn end_at_query<'a>(segments: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for segment in segments {
        let end = segment.find(['?', '#', '\0']);
        kept.push(&segment[..end.unwrap_or(segment.len())]);
        if end.is_some() {
            break;
        }
    }
    kept
}

fn drop_format<'a>(segments: &[&'a str]) -> Vec<&'a str> {
    let mut segments = segments.to_vec();
    if let Some(last) = segments.last_mut() {
        *last = last.strip_suffix(".json").or_else(|| last.strip_suffix(".xml")).unwrap_or(last);
    }
    segments
}

fn resolve_dots<'a>(segments: &[&'a str]) -> Vec<&'a str> {
    let mut resolved = Vec::new();
    for segment in segments {
        match *segment {
            "." => {}
            ".." => drop(resolved.pop()),
            name => resolved.push(name),
        }
    }
    resolved
}
