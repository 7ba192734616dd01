//! The command line, through the built binary.

mod calling;
mod clients;
mod docs;
mod manifests;
mod serving;

use std::{fs, path::Path};

use gatewright::demo::{DESCRIPTION, SampleApi};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::support;

/// An empty folder to run commands in, which is also their home.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), content).unwrap();
    }

    fn manifest(&self, spec: Value) {
        self.write("gateway.json", support::manifest(spec).to_string());
    }

    /// The line is split as a shell would.
    fn command(&self, line: &str) -> Command {
        let mut command = support::command(self.path());
        command.env("TMPDIR", self.path()).args(shlex::split(line).unwrap());
        command
    }

    async fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line)).await
    }
}

/// The sample API, and a folder that holds its description.
struct Desk {
    api: SampleApi,
    folder: Folder,
}

impl Desk {
    async fn open() -> Self {
        let folder = Folder::new();
        folder.write("openapi.yaml", DESCRIPTION);
        Self { api: SampleApi::start().await.unwrap(), folder }
    }

    /// Adds the short form that names the sample API.
    async fn run(&self, line: &str) -> Ran {
        self.folder.run(&format!("{line} --openapi openapi.yaml --base-url {}", self.api.url())).await
    }
}

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    async fn of(command: &mut Command) -> Self {
        let output = command.output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn ended_with(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn printed(self) -> String {
        self.ended_with(0).stdout
    }

    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.printed()).unwrap()
    }

    /// The message for a person.
    #[track_caller]
    fn failure(self, code: i32) -> String {
        self.ended_with(code).stderr
    }

    /// The error for a script.
    #[track_caller]
    fn error(self, code: i32) -> Value {
        serde_json::from_str::<Value>(&self.ended_with(code).stdout).unwrap()["error"].take()
    }
}

#[test]
fn the_flags_are_consistent() {
    gatewright::cli::command().debug_assert();
}

#[tokio::test]
async fn completions_know_the_commands() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(
            Folder::new().run(&format!("completions {shell}")).await.printed().contains("client-config"),
            "{shell}"
        );
    }
}
