//! `token`: a random bearer token.

use std::path::PathBuf;

use anyhow::anyhow;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::rand::{SecureRandom, SystemRandom};

use super::{
    files::{self, Readers},
    output,
};

#[derive(clap::Args)]
pub struct Token {
    /// Write it to a new file that only you can read, and not to stdout
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

impl Token {
    pub fn run(self) -> anyhow::Result<()> {
        let mut random = [0; 32];
        SystemRandom::new().fill(&mut random).map_err(|_| anyhow!("the system has no source of randomness"))?;
        // The prefix lets a secret scanner, or a person, tell what has leaked.
        let token = format!("gw_{}", BASE64_URL_SAFE_NO_PAD.encode(random));
        match self.output {
            Some(path) => files::create(&path, token.as_bytes(), Readers::Owner),
            None => output::print(token),
        }
    }
}
