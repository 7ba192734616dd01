//! The files that commands read and make.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Read, Write},
    path::Path,
};

use anyhow::{Context, bail, ensure};

/// Who may read a new file.
#[derive(Clone, Copy)]
pub enum Readers {
    Owner,
    /// Whoever the umask allows.
    Anyone,
}

/// Makes a file. Whatever is at the path, even a dangling link, is left alone.
pub fn create(path: &Path, content: &[u8], readers: Readers) -> anyhow::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    if let Readers::Owner = readers {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let mut file = match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} already exists, and is never overwritten; remove it or choose another --output", path.display())
        }
        opened => opened.with_context(|| format!("cannot create {}", path.display()))?,
    };
    // Half a file would pass for a whole one, and block the next try.
    let written = file.write_all(content).and_then(|()| file.sync_all()).inspect_err(|_| _ = fs::remove_file(path));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Reads a file, or stdin for `-`.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    const LARGEST: u64 = 256 << 20;
    let mut content = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(LARGEST + 1).read_to_end(&mut content);
    let length =
        if path == "-" { read(&mut io::stdin()) } else { File::open(path).and_then(|mut file| read(&mut file)) };
    let length = length.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(length as u64 <= LARGEST, "{} is over the limit of {} MiB", path.display(), LARGEST >> 20);
    Ok(content)
}
