//! How often search finds the operations that a request needs, and what a search costs.
//!
//! `cargo bench --bench recall`, or `cargo test --bench recall` for the same recall without optimising.
//! Add `-- --misses` to list the tuning queries that fail.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use gatewright::{
    catalog::Catalog,
    manifest::{Policy, Target},
    openapi::{Description, Documents},
};
use serde::Deserialize;
use url::Url;

const DEPTHS: [usize; 3] = [1, 5, 10];
const LARGEST: &str = "microsoft-graph";

/// One of RestBench's tasks, which needs all the operations of its solution.
#[derive(Deserialize)]
struct Task {
    query: String,
    solution: Vec<String>,
}

/// For each query, the share of what it needs that was found at each of [`DEPTHS`].
#[derive(Default)]
struct Recall(Vec<[f64; 3]>);

impl Recall {
    fn at(&self, depth: usize) -> f64 {
        self.0.iter().map(|found| found[depth]).sum::<f64>() / self.0.len() as f64
    }

    fn print(&self, name: &str) {
        println!("| {name} | {} | {:.2} | {:.2} | {:.2} |", self.0.len(), self.at(0), self.at(1), self.at(2));
    }
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let shared = env::var_os("GATEWRIGHT_SHARED").map_or_else(|| root.join("../shared"), PathBuf::from);
    let queries = root.join("benches/queries");

    let spotify = whole_tasks(&shared.join("restbench"))?;
    let tuning = single_steps(&queries.join("tuning"), &shared, env::args().any(|flag| flag == "--misses"))?;
    let held_out = single_steps(&queries.join("held-out"), &shared, false)?;
    println!("| Queries | Count | Recall at 1 | Recall at 5 | Recall at 10 |\n| --- | --- | --- | --- | --- |");
    spotify.print("RestBench, Spotify");
    tuning.print("Single steps, tuning");
    held_out.print("Single steps, held out");
    time(&queries.join("tuning"), &shared)?;

    ensure!(spotify.at(2) >= 0.85, "recall at 10 on RestBench is below 0.85");
    ensure!(tuning.at(1).min(held_out.at(1)) >= 0.9, "recall at 5 on single steps is below 0.9");
    Ok(())
}

fn whole_tasks(folder: &Path) -> Result<Recall> {
    let catalog = catalog(&folder.join("spotify_oas.json.gz"))?;
    let tasks: Vec<Task> = serde_json::from_slice(&fs::read(folder.join("spotify.json"))?)?;
    let recall = |task: &Task| {
        let hits = search(&catalog, &task.query);
        let found = |depth| task.solution.iter().filter(|key| hits.iter().take(depth).any(|hit| hit == key)).count();
        DEPTHS.map(|depth| found(depth) as f64 / task.solution.len() as f64)
    };
    Ok(Recall(tasks.iter().map(recall).collect()))
}

fn single_steps(folder: &Path, shared: &Path, lists_misses: bool) -> Result<Recall> {
    let mut recall = Recall::default();
    for file in files(folder)? {
        let name = file.file_stem().context("a file has no name")?.to_string_lossy();
        let catalog = catalog(&description_of(&name, shared)?)?;
        for line in fs::read_to_string(&file)?.lines() {
            let (query, answers) = line.split_once('\t').with_context(|| format!("{name}: `{line}` has no answer"))?;
            let answers: Vec<_> = answers.split('\t').collect();
            for answer in &answers {
                ensure!(catalog.entries().any(|entry| entry.operation().key == *answer), "{name} has no {answer}");
            }
            let rank = search(&catalog, query).iter().position(|hit| answers.contains(hit)).unwrap_or(usize::MAX);
            if lists_misses && rank >= 5 {
                println!("{name}: {query}");
            }
            recall.0.push(DEPTHS.map(|depth| f64::from(rank < depth)));
        }
    }
    Ok(recall)
}

/// Puts every tuning query to the largest description.
fn time(folder: &Path, shared: &Path) -> Result<()> {
    let catalog = catalog(&description_of(LARGEST, shared)?)?;
    let timed = |query: &str| {
        let start = Instant::now();
        std::hint::black_box(search(&catalog, query));
        start.elapsed()
    };
    let first = timed("users");
    let mut times = Vec::new();
    for file in files(folder)? {
        times.extend(fs::read_to_string(file)?.lines().filter_map(|line| line.split('\t').next()).map(timed));
    }
    times.sort_unstable();
    println!(
        "\n{} operations{}: {first:.0?} for the first search, then a median of {:.0?} and a 95th percentile of {:.0?}",
        catalog.entries().count(),
        if cfg!(debug_assertions) { ", not optimised" } else { "" },
        times[times.len() / 2],
        times[times.len() * 95 / 100],
    );
    Ok(())
}

fn search<'a>(catalog: &'a Catalog, query: &str) -> Vec<&'a str> {
    catalog.search(query, 10, &|_| true).into_iter().map(|(_, entry)| &*entry.operation().key).collect()
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

fn description_of(name: &str, shared: &Path) -> Result<PathBuf> {
    let is_it = |file: &PathBuf| file.file_prefix().is_some_and(|prefix| prefix == name);
    files(&shared.join("specs"))?.into_iter().find(is_it).with_context(|| format!("there is no description of {name}"))
}

fn catalog(file: &Path) -> Result<Catalog> {
    let description = if file.to_string_lossy().ends_with(".tar.gz") {
        unpack(file)?
    } else {
        Description::parse(fs::read(file).with_context(|| format!("cannot read {}", file.display()))?)?
    };
    Ok(Catalog::new(Arc::new(description), &Target::default(), &Policy::default(), &[])?)
}

/// A description of many files. Its entry is the one that has `paths`, at the top of the archive's one folder.
fn unpack(archive: &Path) -> Result<Description> {
    let folder = tempfile::tempdir()?;
    ensure!(Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(folder.path()).status()?.success());
    let top = files(files(folder.path())?.first().context("the archive is empty")?)?;
    let has_paths = |file: &&PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("\npaths:"));
    let entry = top.iter().find(has_paths).context("the archive has no entry document")?;
    let mut documents = Documents::new(Url::from_file_path(entry).ok().context("not a path")?, fs::read(entry)?)?;
    while let missing @ [_, ..] = &documents.missing()[..] {
        for url in missing {
            let read = fs::read(url.to_file_path().unwrap_or_default());
            documents.insert(url.clone(), read.map_err(|error| error.to_string()));
        }
    }
    Ok(Description::new(documents)?)
}
