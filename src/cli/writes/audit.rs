//! `runs` and `audit`: the journal for whoever holds its keys. They need no description and no upstream.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    keys::read_ring,
    remote::{Remote, RemoteFlags},
    view,
};
use crate::{
    auth::Caller,
    call::Failure,
    cli::{
        output::{Format, table},
        setup::{GatewayFlags, given},
        views::{cell, items, outline},
    },
    console::Command,
    gateway::{StoreSource, moment, run_heading, whole_run},
    manifest::{Manifest, Spec},
    sources::{Reader, Setup},
    store::{Entry, Head, Location, Outcome, Owner, Run, RunFilter, Store, verify_export, write_export},
};

#[derive(clap::Args)]
pub struct StoreFlags {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    gateway: GatewayFlags,
    #[command(flatten)]
    remote: RemoteFlags,
}

impl StoreFlags {
    fn remote(&self) -> anyhow::Result<Option<Remote>> {
        self.remote.connect(&self.gateway, self.format)
    }

    fn source(&self) -> anyhow::Result<StoreSource> {
        let flags = &self.gateway;
        if flags.manifest.is_some() {
            let setup = flags.setup()?;
            let mut reader = Reader::new(&setup);
            let manifest = reader.manifest()?;
            return Ok(StoreSource::read(&mut reader, &manifest.spec)?);
        }
        let spec = Spec { keys: flags.short.keys(), ..Spec::default() };
        let setup = Setup { state: flags.state.clone(), ..given(Manifest::new("", spec.clone())) };
        Ok(StoreSource::read(&mut Reader::new(&setup), &spec)?)
    }

    /// Works on a store that exists: a mistyped path must not verify as an empty journal.
    async fn with_store<T>(&self, work: impl AsyncFnOnce(&Store) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let source = self.source()?;
        if let Location::Sqlite(path) = source.location()? {
            ensure!(path.exists(), "there is no journal at {}; name one with --state or -f", path.display());
        }
        let store = source.open().await?;
        let outcome = work(&store).await;
        store.close().await;
        outcome
    }

    /// Gives a script a fault of the store's as JSON, like any other failure.
    fn report(&self, outcome: anyhow::Result<()>) -> anyhow::Result<()> {
        outcome.map_err(|error| match error.downcast::<crate::store::StoreError>() {
            Ok(fault) => self.format.fail(Failure { hint: None, ..fault.into() }),
            Err(other) => other,
        })
    }

    fn show(&self, result: &Value) -> anyhow::Result<()> {
        self.format.show(&result.to_string(), outline)
    }
}

fn parse_moment(text: &str) -> Result<Timestamp, &'static str> {
    moment(text).ok_or("give a time such as 2027-01-31T09:00:00Z, a date, or an age such as 90d")
}

async fn find(store: &Store, id: &str) -> anyhow::Result<(Run, Vec<Entry>)> {
    let run = store.run(id).await?.ok_or_else(|| Failure::invalid(format!("the journal has no run {id}")))?;
    let entries = store.entries(&run).await?;
    Ok((run, entries))
}

/// Adds what tells runs apart in a store that several gateways share.
fn placed(run: &Run, mut heading: Value) -> Value {
    (heading["gateway"], heading["plan"]) = (json!(run.owner.gateway), json!(run.about.plan));
    heading
}

#[derive(clap::Args)]
pub struct Runs {
    /// Show this run with its changes
    #[arg(conflicts_with_all = ["label", "outcome", "caller", "since", "before", "limit"])]
    run: Option<String>,
    /// Only runs with this label
    #[arg(long)]
    label: Option<String>,
    /// Only runs that ended so
    #[arg(long)]
    outcome: Option<Outcome>,
    /// Only runs of this caller, such as `local` or `token:laptop`
    #[arg(long)]
    caller: Option<String>,
    /// Only runs from this time or date on, or of at most this age
    #[arg(long, value_name = "TIME|AGE", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Only runs before this time or date, or over this age
    #[arg(long, value_name = "TIME|AGE", value_parser = parse_moment)]
    before: Option<Timestamp>,
    /// The most runs to show
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,
    #[command(flatten)]
    store: StoreFlags,
}

impl Runs {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { run, label, outcome, caller, since, before, limit, store: flags } = self;
        let filter = RunFilter { gateway: None, caller, label, outcome, since, before };
        if let Some(remote) = flags.remote()? {
            return match run {
                Some(run) => view::show(flags.format, &remote.ask(&Command::Run { run }).await?, view::run),
                None => flags.format.show(&remote.ask(&Command::Runs { filter, limit }).await?.to_string(), list),
            };
        }
        let shown = flags.with_store(async |store| {
            if let Some(id) = run {
                let (run, entries) = find(store, &id).await?;
                let shown = whole_run(&run, &entries, &store.undone(&id).await?);
                return view::show(flags.format, &placed(&run, shown), view::run);
            }
            let mut runs = store.runs(&filter, limit + 1).await?;
            let more = runs.len() > limit as usize;
            runs.truncate(limit as usize);
            let mut result = json!({"runs": runs.iter().map(|run| placed(run, run_heading(run))).collect::<Value>()});
            if let Some(last) = runs.last().filter(|_| more) {
                result["next"] = json!({"before": last.started});
            }
            flags.format.show(&result.to_string(), list)
        });
        flags.report(shown.await)
    }
}

fn list(result: &Value) -> String {
    const COLUMNS: [&str; 6] = ["run", "started", "caller", "outcome", "label", "summary"];
    let runs = table(&COLUMNS, items(&result["runs"]).map(|run| COLUMNS.map(|column| cell(&run[column]))));
    runs + &result["next"]["before"]
        .as_str()
        .map(|before| format!("\nFor more, add --before {before}"))
        .unwrap_or_default()
}

#[derive(clap::Subcommand)]
pub enum Audit {
    /// Check that no entry was edited, removed or reordered, or check an exported folder
    Verify {
        /// A folder that `audit export` wrote
        #[arg(conflicts_with = "head")]
        folder: Option<PathBuf>,
        /// A head from an earlier check or from the log, to find a tail that was cut off
        #[arg(long)]
        head: Option<Head>,
        #[command(flatten)]
        store: StoreFlags,
    },
    /// Write a run to a read-only folder, with hashes and a summary for people
    Export {
        run: String,
        /// A new or empty folder [default: the run's id]
        #[arg(conflicts_with = "output")]
        folder: Option<PathBuf>,
        /// The same as FOLDER
        #[arg(short, long, value_name = "FOLDER")]
        output: Option<PathBuf>,
        #[command(flatten)]
        store: StoreFlags,
    },
    /// Erase the bodies and old values of old runs, which then cannot be rolled back
    Prune {
        /// Runs that ended before this time or date, or longer ago than this
        #[arg(long, visible_alias = "older-than", value_name = "TIME|AGE", value_parser = parse_moment)]
        before: Timestamp,
        #[command(flatten)]
        store: StoreFlags,
    },
}

impl Audit {
    pub async fn run(self) -> anyhow::Result<()> {
        let (Self::Verify { store: flags, .. } | Self::Export { store: flags, .. } | Self::Prune { store: flags, .. }) =
            &self;
        if let Some(remote) = flags.remote()? {
            return flags.report(self.on_remote(&remote).await.and_then(|result| flags.show(&result)));
        }
        let result = match &self {
            Self::Verify { folder: Some(folder), .. } => verify_folder(flags, folder),
            Self::Verify { head, .. } => {
                let mut verified = flags.with_store(async |store| Ok(json!(store.verify(head.as_ref()).await?))).await;
                verified.iter_mut().for_each(|verified| verified["verified"] = true.into());
                verified
            }
            Self::Export { run, folder, output, .. } => {
                let folder = folder.clone().or(output.clone()).unwrap_or_else(|| run.into());
                flags.with_store(async |store| export(store, run, &folder).await).await
            }
            Self::Prune { before, .. } => {
                let owner = Owner { gateway: String::new(), caller: Caller::local().id.to_string() };
                flags.with_store(async |store| Ok(json!(store.prune(&owner, *before).await?))).await
            }
        };
        flags.report(result.and_then(|result| flags.show(&result)))
    }

    async fn on_remote(&self, remote: &Remote) -> anyhow::Result<Value> {
        match self {
            Self::Verify { folder: Some(_), .. } => bail!("a folder is checked with the key ring, and not with --url"),
            Self::Verify { head, .. } => {
                remote.ask(&Command::Verify { head: head.as_ref().map(Head::to_string) }).await
            }
            Self::Export { run, folder, output, .. } => {
                let folder = folder.clone().or(output.clone()).unwrap_or_else(|| run.into());
                let mut export = remote.ask(&Command::Export { run: run.clone() }).await?;
                write_export(&serde_json::from_value(export["files"].take())?, &folder)?;
                Ok(json!({"run": run, "folder": folder.display().to_string(), "entries": export["entries"]}))
            }
            Self::Prune { before, .. } => remote.ask(&Command::Prune { before: *before }).await,
        }
    }
}

fn verify_folder(flags: &StoreFlags, folder: &Path) -> anyhow::Result<Value> {
    let source = flags.source()?;
    let keys = match source.ring()? {
        Some(keys) => keys,
        None => read_ring(&source.location()?.key_file().context("give the key ring, with --keys-file or spec.keys")?)?,
    };
    let (run, head) = verify_export(&keys, folder)?;
    Ok(json!({"run": run, "head": head, "verified": true}))
}

async fn export(store: &Store, id: &str, folder: &Path) -> anyhow::Result<Value> {
    let (run, entries) = find(store, id).await?;
    ensure!(run.outcome != Outcome::Running, "run {id} has not ended");
    let lines = view::run(&whole_run(&run, &entries, &[])).into_iter().skip(1).map(|(_, line)| line);
    write_export(&store.export(&run, &entries, lines).await?, folder)?;
    Ok(json!({"run": run.id, "folder": folder.display().to_string(), "entries": entries.len()}))
}
