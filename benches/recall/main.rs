//! How often search finds the operations that a request needs, and what a search costs.
//!
//! `cargo bench --bench recall`, or `cargo test --bench recall` for the same recall without optimising.
//! Add `-- --misses` to list the tuning queries that fail.

mod bm25;
mod descriptions;

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use gatewright::catalog::Catalog;
use serde::Deserialize;

use self::{
    bm25::Bm25,
    descriptions::{catalog, files, locate},
};

const DEPTHS: [usize; 3] = [1, 5, 10];
const AT_5: usize = 1;
const AT_10: usize = 2;
const LARGEST: &str = "microsoft-graph";

/// One of RestBench's tasks, which needs all the operations of its solution.
#[derive(Deserialize)]
struct Task {
    query: String,
    solution: Vec<String>,
}

/// The share of what a query needs that was found at each of [`DEPTHS`], by search and by plain BM25.
struct Outcome {
    ours: [f64; 3],
    bm25: [f64; 3],
}

impl Outcome {
    /// Any one of its operations makes a step.
    fn of(catalog: &Catalog, bm25: &Bm25<'_>, query: &str, steps: &[Vec<&str>]) -> Self {
        let found = |hits: Vec<&str>| {
            let is_made = |step: &[&str], depth| hits.iter().take(depth).any(|hit| step.contains(hit));
            DEPTHS.map(|depth| mean(steps.iter().map(|step| f64::from(is_made(step, depth)))))
        };
        Self { ours: found(search(catalog, query)), bm25: found(bm25.search(query)) }
    }
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let shared = env::var_os("GATEWRIGHT_SHARED").map_or_else(|| root.join("../shared"), PathBuf::from);
    let queries = root.join("benches/queries");
    let lists_misses = env::args().any(|flag| flag == "--misses");
    let measure = |set: &str| outcomes(&queries.join(set), &shared, lists_misses && set.starts_with("tuning"));

    time(&queries.join("tuning"), &shared)?;
    println!("| Queries | Count | At 1 | At 5 | At 10 | BM25 at 5 | At 5 where BM25 finds it | Where it does not |");
    println!("{}|", "| --- ".repeat(8));
    // Each with the least recall that passes. These guard against regressions, and are not the targets.
    let passed = [
        report("Single steps, tuning", &measure("tuning")?, AT_5) >= 0.9,
        report("Tasks, tuning", &measure("tuning-tasks")?, AT_10) >= 0.83,
        report("RestBench, Spotify", &restbench(&shared.join("restbench"))?, AT_10) >= 0.85,
        report("Single steps, held out", &measure("held-out")?, AT_5) >= 0.87,
        report("Tasks, held out", &measure("held-out-tasks")?, AT_10) >= 0.78,
    ];
    ensure!(passed.iter().all(|passed| *passed), "a recall is below its floor");
    Ok(())
}

/// Prints a row, and gives the recall at the depth that the set is judged at.
fn report(name: &str, outcomes: &[Outcome], judged: usize) -> f64 {
    let ours = |depth: usize| mean(outcomes.iter().map(|outcome| outcome.ours[depth]));
    let bm25 = mean(outcomes.iter().map(|outcome| outcome.bm25[AT_5]));
    // BM25 finds a part of most tasks, so only single steps are split by it.
    let [easy, hard] = [true, false].map(|is_found| {
        let alike = outcomes.iter().filter(|outcome| (outcome.bm25[AT_5] > 0.0) == is_found);
        if judged == AT_5 { format!("{:.3}", mean(alike.map(|outcome| outcome.ours[AT_5]))) } else { String::new() }
    });
    let (count, first, five, ten) = (outcomes.len(), ours(0), ours(AT_5), ours(AT_10));
    println!("| {name} | {count} | {first:.3} | {five:.3} | {ten:.3} | {bm25:.3} | {easy} | {hard} |");
    ours(judged)
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Of one of the sets in `benches/queries`.
fn outcomes(folder: &Path, shared: &Path, lists_misses: bool) -> Result<Vec<Outcome>> {
    let has_tasks = folder.to_string_lossy().ends_with("-tasks");
    let files = files(folder)?;
    let names: Vec<String> = files.iter().filter_map(|file| Some(file.file_stem()?.to_string_lossy().into())).collect();
    let mut outcomes = Vec::new();
    for ((file, name), description) in files.iter().zip(&names).zip(locate(&names, shared)?) {
        let catalog = catalog(&description)?;
        let bm25 = Bm25::new(&catalog);
        for line in fs::read_to_string(file)?.lines() {
            let (query, cells) = line.split_once('\t').with_context(|| format!("{name}: `{line}` has no answer"))?;
            let cells = cells.split('\t');
            let steps: Vec<Vec<_>> =
                if has_tasks { cells.map(|step| step.split(" | ").collect()).collect() } else { vec![cells.collect()] };
            for key in steps.iter().flatten() {
                ensure!(catalog.entries().any(|entry| entry.operation().key == *key), "{name} has no {key}");
            }
            let outcome = Outcome::of(&catalog, &bm25, query, &steps);
            if lists_misses && outcome.ours[if has_tasks { AT_10 } else { AT_5 }] < 1.0 {
                println!("{name}: {query}");
            }
            outcomes.push(outcome);
        }
    }
    Ok(outcomes)
}

fn restbench(folder: &Path) -> Result<Vec<Outcome>> {
    let catalog = catalog(&folder.join("spotify_oas.json.gz"))?;
    let tasks: Vec<Task> = serde_json::from_slice(&fs::read(folder.join("spotify.json"))?)?;
    let bm25 = Bm25::new(&catalog);
    let outcome = |task: &Task| {
        let steps: Vec<_> = task.solution.iter().map(|key| vec![&**key]).collect();
        Outcome::of(&catalog, &bm25, &task.query, &steps)
    };
    Ok(tasks.iter().map(outcome).collect())
}

/// Puts every tuning query to the largest description.
fn time(folder: &Path, shared: &Path) -> Result<()> {
    let catalog = catalog(&locate(&[LARGEST.into()], shared)?[0])?;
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
        "{} operations{}: {first:.0?} for the first search, then a median of {:.0?} and a 95th percentile of {:.0?}\n",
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
