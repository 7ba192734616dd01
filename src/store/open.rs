//! Finding, creating and migrating the database, and matching it with its keys.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use secrecy::{ExposeSecret, SecretString};
use sqlx::{
    AnyPool, AssertSqlSafe, ConnectOptions, Executor, SqlSafeStr,
    any::{AnyConnectOptions, AnyPoolOptions},
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

use super::{KeyError, KeyRing, Store, StoreError, in_file};
use crate::manifest::decode_text;

const MIGRATIONS: &[(&str, &str)] = &[
    ("journal", include_str!("migrations/0001_journal.sql")),
    ("people", include_str!("migrations/0002_people.sql")),
    ("approvals", include_str!("migrations/0003_approvals.sql")),
    ("descriptions", include_str!("migrations/0004_descriptions.sql")),
];

/// Every commit reaches the disk before it returns, and what is erased is overwritten.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 10000; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
/// A replica that freezes while it holds the head must not stop the others.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '10s'; SET client_min_messages = warning";

#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(SecretString),
}

impl Location {
    /// SQLite in the user's data folder.
    pub fn of_user() -> Result<Self, StoreError> {
        let folder = dirs::data_dir()
            .ok_or_else(|| StoreError::Unusable("this user has no data folder; give --state or spec.state".into()))?;
        Ok(Self::Sqlite(folder.join("gatewright").join("state.db")))
    }

    /// The file of the key ring that is made where none is given.
    pub fn key_file(&self) -> Option<PathBuf> {
        match self {
            Self::Sqlite(path) => Some(path.with_added_extension("keys")),
            Self::Postgres(_) => None,
        }
    }
}

impl Store {
    /// Opens the database, creating or migrating it as needed. Several processes may do so at once.
    pub async fn open(location: &Location, keys: Option<KeyRing>) -> Result<Self, StoreError> {
        sqlx::any::install_default_drivers();
        let (pool, _setting_up) = match location {
            Location::Sqlite(path) => {
                let path = std::path::absolute(path).map_err(in_file(path))?;
                let url = format!("sqlite:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
                let lock = tokio::task::spawn_blocking(move || create_and_lock(&path).map_err(in_file(&path)));
                let lock = lock.await.map_err(|stopped| StoreError::Unusable(stopped.to_string()))??;
                let pool = connect(&url, SQLITE_SETTINGS).await?;
                pool.execute("PRAGMA journal_mode = WAL").await?;
                (pool, Some(lock))
            }
            Location::Postgres(_) if keys.is_none() => {
                return Err(StoreError::Unusable("PostgreSQL needs a key ring; `gatewright keys` makes one".into()));
            }
            Location::Postgres(url) => {
                let url = url.expose_secret().trim();
                if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
                    return Err(StoreError::Unusable("the database's URL does not start with postgres://".into()));
                }
                (connect(url, POSTGRES_SETTINGS).await?, None)
            }
        };
        let is_sqlite = matches!(location, Location::Sqlite(_));
        migrate(&pool, is_sqlite).await?;

        let used: Vec<String> = sqlx::query_scalar("SELECT id FROM key_ids").fetch_all(&pool).await?;
        let keys = match (keys, location.key_file()) {
            (Some(keys), _) => keys,
            (None, Some(file)) => own_keys(&file, used.is_empty())?,
            (None, None) => return Err(KeyError::Empty.into()),
        };
        used.iter().try_for_each(|id| keys.require(id))?;
        if !used.iter().any(|id| id == keys.current_id()) {
            let register = sqlx::query("INSERT INTO key_ids (id) VALUES ($1) ON CONFLICT DO NOTHING");
            register.bind(keys.current_id()).execute(&pool).await?;
        }
        Ok(Self { pool, keys, is_sqlite, turn: tokio::sync::Mutex::default() })
    }
}

async fn connect(url: &str, settings: &'static str) -> Result<AnyPool, StoreError> {
    let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
    let pool = AnyPoolOptions::new()
        .max_connections(8)
        .acquire_timeout(Duration::from_secs(5))
        .after_connect(move |connection, _| Box::pin(async move { connection.execute(settings).await.map(drop) }));
    pool.connect_with(options).await.map_err(|error| match error {
        sqlx::Error::PoolTimedOut => StoreError::Away,
        other => other.into(),
    })
}

async fn migrate(pool: &AnyPool, is_sqlite: bool) -> Result<(), StoreError> {
    let migrations = MIGRATIONS.iter().zip(1..).map(|((name, sql), version)| {
        // The text is checksummed, so it must not depend on a checkout's line endings.
        let sql = sql.replace('\r', "").replace("BYTEA", if is_sqlite { "BLOB" } else { "BYTEA" });
        Migration::new(version, (*name).into(), MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false)
    });
    Migrator::with_migrations(migrations.collect()).run(pool).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => StoreError::Newer,
        other => StoreError::Migration(other),
    })
}

/// SQLite has no lock for migrations, so a file beside the database is one.
fn create_and_lock(database: &Path) -> io::Result<File> {
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    database.parent().map_or(Ok(()), |parent| folder.recursive(true).create(parent))?;
    if database.is_dir() {
        return Err(io::Error::other("this is a folder; name a file in it"));
    }
    let lock = private().create(true).truncate(false).open(database.with_added_extension("lock"))?;
    lock.lock()?;
    // SQLite gives its other files the mode of this one.
    match private().create_new(true).open(database) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(lock),
    }
}

fn own_keys(file: &Path, store_is_new: bool) -> Result<KeyRing, StoreError> {
    match fs::read(file) {
        Ok(bytes) => Ok(KeyRing::parse(&decode_text(&bytes).ok_or(KeyError::Malformed(1))?)?),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(in_file(file)(error)),
        Err(_) if store_is_new => {
            let keys = KeyRing::generate();
            write_private(file, keys.to_text().as_bytes()).map_err(in_file(file))?;
            Ok(keys)
        }
        Err(_) => Err(StoreError::Unusable(format!(
            "the store's key ring {} is missing; restore it, or give it as spec.keys",
            file.display()
        ))),
    }
}

/// Replaces a file with one that only its owner can read: wholly or not at all, and durably.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let draft = path.with_added_extension(super::random_id("new-"));
    let mut file = private().create_new(true).open(&draft)?;
    file.write_all(bytes).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&draft, &path)).inspect_err(
        |_| {
            let _ = fs::remove_file(&draft);
        },
    )?;
    path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}
