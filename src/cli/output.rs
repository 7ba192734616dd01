//! Printing: JSON for scripts, and for people text that cannot drive their terminal.

#[cfg(test)]
mod tests;

use std::{
    fmt::Display,
    io::{self, ErrorKind, IsTerminal, Write},
};

use anyhow::Context;
use clap::builder::BoolishValueParser;
use comfy_table::{ContentArrangement, Table, presets};
use serde_json::Value;

use crate::call::Failure;
pub use crate::openapi::harmless;

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON on a terminal too
    #[arg(long, env = "GATEWRIGHT_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
}

impl Format {
    pub fn is_json(self) -> bool {
        self.json || !io::stdout().is_terminal()
    }

    /// Prints a JSON result as it is, or as `view` shows it to a person.
    pub fn show(self, result: &str, view: impl FnOnce(&Value) -> String) -> anyhow::Result<()> {
        if self.is_json() { print(result) } else { print(view(&serde_json::from_str(result)?).trim_end()) }
    }

    /// Prints a failure as a result, and gives the error that ends the command.
    pub fn fail(self, failure: Failure) -> anyhow::Error {
        if self.is_json() {
            // The failure says more than an error in printing it would.
            print(failure.to_json()).ok();
        } else if let Some(body) = failure.details.get("body") {
            note(format_args!("{body:#}"));
        }
        failure.into()
    }
}

/// Writes a line to stdout. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    let line = format!("{text}\n");
    let line = if stdout.is_terminal() { harmless(&line) } else { line };
    write_out(&mut stdout, &line)
}

/// Writes lines to stdout, each in its style where the terminal takes colours.
pub fn print_styled(lines: &[(anstyle::Style, String)]) -> anyhow::Result<()> {
    let styled = lines.iter().map(|(style, line)| format!("{style}{}{style:#}\n", harmless(line).replace('\n', "\\n")));
    write_out(&mut anstream::stdout().lock(), &styled.collect::<String>())
}

fn write_out(stdout: &mut impl Write, text: &str) -> anyhow::Result<()> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// Writes a line to stderr, where a failure has nowhere left to be reported.
pub fn note(text: impl Display) {
    io::stderr().write_all(harmless(&format!("{text}\n")).as_bytes()).ok();
}

/// Text from elsewhere, kept to one line so that it cannot pose as the next.
pub fn one_line(text: &str) -> String {
    harmless(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Columns without borders, wrapped to the terminal's width.
pub fn table<Row: IntoIterator<Item = String>>(headings: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(headings.iter().map(|heading| one_line(&heading.to_uppercase())));
    for row in rows {
        table.add_row(row.into_iter().map(|cell| one_line(&cell)));
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt() + "\n"
}

/// One word of a POSIX shell's command line.
pub fn shell_word(text: &str) -> String {
    let plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:=@".contains(&byte));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
