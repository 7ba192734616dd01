//! The flags that say which gateway a command means: a manifest, or the short form of one.

use std::{path::PathBuf, sync::Arc};

use clap::builder::BoolishValueParser;
use url::Url;

use super::exit::WrongUse;
use crate::{
    gateway::Gateway,
    manifest::{
        Access, Auth, Credential, Document, Limits, Manifest, ProfileSource, Secret, Spec, Target, Token, WriteMode,
        Writes,
    },
    sources::{ManifestSource, Setup},
    telemetry::{self, Guard, Logs},
};

/// The name of a gateway that the short form describes.
const GATEWAY_NAME: &str = "gatewright";

#[derive(clap::Args)]
#[command(next_help_heading = "Gateway")]
pub struct GatewayFlags {
    /// The McpGateway manifest, in YAML or JSON
    #[arg(short = 'f', long, value_name = "MANIFEST", env = "GATEWRIGHT_MANIFEST")]
    #[arg(conflicts_with_all = ["openapi", "profile", "switches", "base_url", "credential_env", "credential_file", "writes"])]
    #[arg(conflicts_with_all = ["allow_destructive", "result_bytes", "keys_file", "token_env", "token_file"])]
    pub manifest: Option<PathBuf>,
    /// The folder in which a secretKeyRef is the file NAME/KEY
    #[arg(long, value_name = "DIR", env = "GATEWRIGHT_SECRETS_DIR", conflicts_with = "openapi")]
    pub secrets_dir: Option<PathBuf>,
    /// The folder in which a configMapKeyRef is the file NAME/KEY
    #[arg(long, value_name = "DIR", env = "GATEWRIGHT_CONFIG_DIR", conflicts_with = "openapi")]
    pub config_dir: Option<PathBuf>,
    /// Keep plans and the journal in this SQLite file or PostgreSQL database
    #[arg(long, value_name = "PATH|URL", env = "GATEWRIGHT_STATE", hide_env_values = true)]
    pub state: Option<String>,
    #[command(flatten)]
    pub logs: Verbosity,
    #[command(flatten, next_help_heading = "Short form, in place of a manifest")]
    pub short: ShortForm,
}

#[derive(clap::Args)]
pub struct Verbosity {
    /// Log each request, without secrets or bodies
    #[arg(short, long, env = "GATEWRIGHT_VERBOSE", value_parser = BoolishValueParser::new())]
    pub verbose: bool,
}

#[derive(clap::Args)]
pub struct ShortForm {
    /// The API's description
    #[arg(long, value_name = "FILE|URL", env = "GATEWRIGHT_OPENAPI", hide_env_values = true)]
    pub openapi: Option<String>,
    /// A built-in profile, or a file with your own
    #[arg(long, value_name = "NAME|FILE", env = "GATEWRIGHT_PROFILE")]
    pub profile: Option<String>,
    /// Turn on a switch of the profile
    #[arg(
        long = "switch",
        value_name = "NAME,...",
        env = "GATEWRIGHT_SWITCH",
        value_delimiter = ',',
        requires = "profile"
    )]
    pub switches: Vec<String>,
    /// Where the API is; no other host is called
    #[arg(long, value_name = "URL", env = "GATEWRIGHT_BASE_URL", hide_env_values = true)]
    pub base_url: Option<Url>,
    /// The environment variable that holds the API's credential
    #[arg(long, value_name = "NAME", env = "GATEWRIGHT_CREDENTIAL_ENV", conflicts_with = "credential_file")]
    pub credential_env: Option<String>,
    /// The file that holds the API's credential
    #[arg(long, value_name = "PATH", env = "GATEWRIGHT_CREDENTIAL_FILE")]
    pub credential_file: Option<PathBuf>,
    /// Whether writes are applied, or only previewed [default: disabled]
    #[arg(long, value_name = "MODE", env = "GATEWRIGHT_WRITES")]
    pub writes: Option<WriteMode>,
    /// Offer deletes and other destructive operations
    #[arg(long, env = "GATEWRIGHT_ALLOW_DESTRUCTIVE", value_parser = BoolishValueParser::new())]
    pub allow_destructive: bool,
    /// The file that holds the journal's key ring, which PostgreSQL needs
    #[arg(long, value_name = "PATH", env = "GATEWRIGHT_KEYS_FILE")]
    pub keys_file: Option<PathBuf>,
    /// Cut a result at this size [default: 24000]
    #[arg(long, value_name = "BYTES", env = "GATEWRIGHT_RESULT_BYTES")]
    pub result_bytes: Option<usize>,
    #[command(flatten)]
    pub token: TokenFlags,
}

#[derive(clap::Args)]
pub struct TokenFlags {
    /// The environment variable that holds the bearer token that clients must send
    #[arg(long, value_name = "NAME", env = "GATEWRIGHT_TOKEN_ENV", conflicts_with = "token_file")]
    pub token_env: Option<String>,
    /// The file that holds the bearer token that clients must send
    #[arg(long, value_name = "PATH", env = "GATEWRIGHT_TOKEN_FILE")]
    pub token_file: Option<PathBuf>,
}

/// A gateway loaded for one command, with its logs going to stderr.
pub struct Loaded {
    pub gateway: Arc<Gateway>,
    _telemetry: Guard,
}

impl Loaded {
    pub async fn new(setup: &Setup, verbose: bool) -> anyhow::Result<Self> {
        let telemetry = telemetry::init(Logs::Plain, verbose)?;
        Ok(Self { gateway: Gateway::load(setup).await?, _telemetry: telemetry })
    }
}

impl GatewayFlags {
    pub fn setup(&self) -> Result<Setup, WrongUse> {
        let manifest = match &self.manifest {
            Some(path) => ManifestSource::File(path.clone()),
            None => ManifestSource::Given(Box::new(self.short.manifest()?)),
        };
        let Self { secrets_dir, config_dir, state, .. } = self;
        Ok(Setup { manifest, secrets_dir: secrets_dir.clone(), config_dir: config_dir.clone(), state: state.clone() })
    }

    /// For a command that only reads a description file, which then need not name a server.
    pub fn need_no_server(&mut self) {
        if self.short.base_url.is_none() && self.short.openapi.as_deref().is_some_and(|place| !is_url(place)) {
            self.short.base_url = Url::parse("http://unused.invalid").ok();
        }
    }

    pub async fn load(&self) -> anyhow::Result<Loaded> {
        Loaded::new(&self.setup()?, self.logs.verbose).await
    }
}

/// The setup of a manifest that no file holds.
pub fn given(manifest: Manifest) -> Setup {
    Setup { manifest: ManifestSource::Given(Box::new(manifest)), secrets_dir: None, config_dir: None, state: None }
}

impl ShortForm {
    /// A name has no dot and no slash.
    pub fn built_in_profile(&self) -> Option<&str> {
        self.profile.as_deref().filter(|given| !given.contains(['.', '/', '\\']))
    }

    pub fn profile_file(&self) -> Option<&std::path::Path> {
        self.profile.as_deref().filter(|_| self.built_in_profile().is_none()).map(AsRef::as_ref)
    }

    pub fn keys(&self) -> Option<Secret> {
        self.keys_file.clone().map(|file| Secret { file: Some(file), ..Secret::default() })
    }

    /// The manifest that these flags stand for.
    pub fn manifest(&self) -> Result<Manifest, WrongUse> {
        let missing = || {
            WrongUse("name the API with --openapi FILE|URL or --profile NAME, or a manifest with -f MANIFEST".into())
        };
        let (env, file) = (self.credential_env.clone(), self.credential_file.clone());
        if self.openapi.is_none() && self.profile.is_none() {
            return Err(missing());
        }
        let target = Target {
            name: self.built_in_profile().unwrap_or("api").into(),
            profile: self.built_in_profile().map(Into::into),
            profile_from: self
                .profile_file()
                .map(|file| ProfileSource { file: Some(file.into()), ..ProfileSource::default() }),
            switches: self.switches.clone(),
            openapi: self.openapi.as_deref().map(document).transpose()?.unwrap_or_default(),
            base_url: self.base_url.clone(),
            credential: (env.is_some() || file.is_some()).then(|| Credential { env, file, ..Credential::default() }),
            ..Target::default()
        };
        let (writes, limits) = (Writes::default(), Limits::default());
        let spec = Spec {
            targets: vec![target],
            writes: Writes {
                mode: self.writes.unwrap_or(writes.mode),
                allow_destructive: self.allow_destructive,
                ..writes
            },
            limits: Limits { result_bytes: self.result_bytes.unwrap_or(limits.result_bytes), ..limits },
            auth: self.token.auth(),
            keys: self.keys(),
            ..Spec::default()
        };
        Ok(Manifest::new(GATEWAY_NAME, spec))
    }
}

impl TokenFlags {
    /// One token, which may do whatever the gateway allows.
    pub fn auth(&self) -> Option<Auth> {
        let (env, file) = (self.token_env.clone(), self.token_file.clone());
        (env.is_some() || file.is_some()).then(|| Auth {
            tokens: vec![Token { name: "client".into(), access: Access::Write, env, file, ..Token::default() }],
            ..Auth::default()
        })
    }
}

pub fn is_url(place: &str) -> bool {
    place.contains("://")
}

fn document(place: &str) -> Result<Document, WrongUse> {
    if !is_url(place) {
        return Ok(Document { file: Some(place.into()), ..Document::default() });
    }
    let url = Url::parse(place).map_err(|error| WrongUse(format!("--openapi is not a valid URL: {error}")))?;
    Ok(Document { url: Some(url), ..Document::default() })
}
