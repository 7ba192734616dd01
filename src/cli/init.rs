//! `init`: a starting manifest, with dispatchers proposed from the description.

use std::path::{self, Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::{
    files::{self, Readers},
    output,
    setup::{self, Loaded, ShortForm, Verbosity},
};
use crate::{
    catalog::propose_dispatchers,
    manifest::{Limits, Manifest, Place, Spec, Target},
};

const HEADER: &str = "\
# The dispatchers are a proposal, and an allowlist: no tool reaches what none of them holds.
# Take out what agents should not reach, or all of them to offer the whole API through search.
";

#[derive(clap::Args)]
pub struct Init {
    /// The name of the gateway and of its target
    #[arg(long, default_value = "api")]
    name: String,
    /// Write it to a new file, and not to stdout
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    logs: Verbosity,
    #[command(flatten, next_help_heading = "What the manifest says")]
    short: ShortForm,
}

impl Init {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut spec = self.short.manifest()?.spec;
        spec.targets.iter_mut().for_each(|target| target.name.clone_from(&self.name));
        spec.validate(Place::Local)?;

        // Secrets need not exist yet, unless fetching the description takes one.
        let targets = spec.targets.iter().map(|target| {
            // Without a base URL, the load must show whether the credential may follow the description.
            let needed = target.openapi.url.is_some() || target.openapi.is_empty() || target.base_url.is_none();
            Target { credential: target.credential.clone().filter(|_| needed), ..target.clone() }
        });
        let bare = Manifest::new(&self.name, Spec { targets: targets.collect(), ..Spec::default() });
        let loaded = Loaded::new(&setup::given(bare), self.logs.verbose).await?;
        for target in loaded.gateway.targets() {
            let ready = target.ready()?;
            if self.short.profile.is_none() {
                spec.dispatchers.extend(propose_dispatchers(&ready.catalog));
            }
        }

        let output = self.output.as_deref().map(path::absolute).transpose()?;
        for file in files_of(&mut spec) {
            *file = seen_from(output.as_deref().and_then(Path::parent), file)?;
        }
        let text = yaml(&Manifest::new(&self.name, spec))?;
        let Some(path) = &self.output else { return output::print(text.trim_end()) };
        files::create(path, text.as_bytes(), Readers::Anyone)?;
        let path = output::shell_word(&path.to_string_lossy());
        output::note(format_args!("Wrote {path}. See what it offers with: gatewright check -f {path}"));
        Ok(())
    }
}

fn files_of(spec: &mut Spec) -> impl Iterator<Item = &mut PathBuf> {
    let of_targets = spec.targets.iter_mut().flat_map(|target| {
        let profile = target.profile_from.as_mut().and_then(|source| source.file.as_mut());
        [
            profile,
            target.openapi.file.as_mut(),
            target.credential.as_mut().and_then(|credential| credential.file.as_mut()),
        ]
    });
    let of_tokens = spec.auth.iter_mut().flat_map(|auth| &mut auth.tokens).map(|token| token.file.as_mut());
    of_targets.chain(of_tokens).chain(spec.keys.as_mut().map(|keys| keys.file.as_mut())).flatten()
}

/// A manifest's paths start from its own folder, which is not known where it goes to stdout.
fn seen_from(folder: Option<&Path>, file: &Path) -> anyhow::Result<PathBuf> {
    let file = path::absolute(file)?;
    Ok(folder.and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(&file).into())
}

/// Without the defaults that few people change.
fn yaml(manifest: &Manifest) -> anyhow::Result<String> {
    let mut document = serde_json::to_value(manifest)?;
    let Spec { writes, limits, .. } = &manifest.spec;
    let spec = &mut document["spec"];
    spec["writes"] = json!({"mode": writes.mode, "allowDestructive": writes.allow_destructive});
    remove(spec, "limits");
    let mut text = serde_saphyr::to_string(&document).context("cannot write the manifest as YAML")?;
    if *limits != Limits::default() {
        text += &format!("  limits:\n    resultBytes: {}\n", limits.result_bytes);
    }
    Ok(if manifest.spec.dispatchers.is_empty() { text } else { format!("{HEADER}{text}") })
}

fn remove(object: &mut Value, key: &str) {
    if let Value::Object(members) = object {
        members.shift_remove(key);
    }
}
