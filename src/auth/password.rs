//! Passwords, hashed with Argon2id.

use argon2::{
    Algorithm, Argon2, Params,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use tokio::sync::Semaphore;

const SHORTEST: usize = 8;
const LONGEST: usize = 1024;

/// The error says what is wrong with the password.
pub fn hash_password(password: &str) -> Result<String, String> {
    if password.chars().count() < SHORTEST || password.len() > LONGEST || password.contains(char::is_control) {
        return Err(format!("a password must be one line of {SHORTEST} to {LONGEST} characters"));
    }
    Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()).map_err(|why| why.to_string())
}

pub(super) fn parse(text: &str) -> Result<PasswordHash, &'static str> {
    let is_argon2 = |hash: &PasswordHash| Algorithm::try_from(hash.algorithm.as_str()).is_ok() && hash.hash.is_some();
    let hash = PasswordHash::new(text).ok().filter(is_argon2);
    match hash.and_then(|hash| Some((Params::try_from(&hash).ok()?, hash))) {
        Some((cost, hash)) if cost.m_cost() <= 256 << 10 && cost.t_cost() <= 20 => Ok(hash),
        Some(_) => Err("the hash takes over 256 MiB or 20 passes to check; `gatewright password` makes one"),
        None => Err("it is not the Argon2 hash of a password; `gatewright password` makes one"),
    }
}

pub(super) async fn verify(password: &str, hash: &PasswordHash) -> bool {
    // Each check takes megabytes and a core, which agents' calls need too.
    static CHECKS: Semaphore = Semaphore::const_new(1);
    if password.len() > LONGEST {
        return false;
    }
    let (turn, password, hash) = (CHECKS.acquire().await, password.to_owned(), hash.clone());
    let check = move || {
        let _turn = turn;
        Argon2::default().verify_password(password.as_bytes(), &hash).is_ok()
    };
    tokio::task::spawn_blocking(check).await.unwrap_or(false)
}
