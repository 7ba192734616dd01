//! Imports run one way, in the order that `docs/architecture.md` gives.

use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => [path.with_extension("rs")]
            .into_iter()
            .filter(|file| file.is_file() && !file.ends_with("tests.rs"))
            .collect(),
    }
}

fn captured(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].into()).collect()
}

#[test]
fn a_room_imports_only_from_those_above_it() {
    let read = |path: &Path| std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    let rooms = captured(r"(?m)^\| `([a-z]+)` \|", &read("docs/architecture.md".as_ref()));
    let mut listed = rooms.clone();
    listed.sort();
    assert_eq!(listed, captured(r"(?m)^pub mod (\w+);", &read("src/lib.rs".as_ref())));

    let last_pure = rooms.iter().position(|room| room == "plan").unwrap();
    for (position, room) in rooms.iter().enumerate() {
        for file in sources(&Path::new(ROOT).join("src").join(room)) {
            let text = read(&file);
            let groups = captured(r"(?s)use crate::\{(.*?)\};", &text).join(",");
            let imported = [captured(r"crate::(\w+)", &text), captured(r"(?:^|,)\s*(\w+)::", &groups)].concat();
            let later: Vec<_> = imported.iter().filter(|name| rooms[position + 1..].contains(name)).collect();
            assert!(later.is_empty(), "{} imports {later:?}", file.display());
            let does_io =
                ["tokio::", "reqwest::", "sqlx::", "std::fs", "std::net"].iter().any(|name| text.contains(name));
            assert!(position > last_pure || !does_io, "{} does I/O", file.display());
        }
    }
}
