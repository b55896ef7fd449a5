//! Reading the user's files.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::findings::{Refusal, bad_input};
use crate::config::{self, lock, secrets};

pub const MAX_BYTES: u64 = 16 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Refusal::new(format!("cannot read {}: {error}", path.display()), "check the path"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Refusal::new(format!("{} is over 16 MiB", path.display()), "check that this is the right file"));
    }
    Ok(bytes)
}

/// UTF-8, or what a byte-order mark says, with Unix line ends.
pub fn read_text(path: &Path) -> Result<String, Refusal> {
    let bytes = read_bytes(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(Refusal::new(format!("{} is not UTF-8 text", path.display()), "save it as UTF-8")),
    }
}

/// The files that output is made from, which it must never replace. Nor may it replace another cluster's.
#[derive(Default)]
pub struct Sources(Mutex<HashSet<PathBuf>>);

impl Sources {
    pub fn add(&self, path: &Path) {
        self.0.lock().expect("no panic while it is held").extend(path.canonicalize());
    }

    pub fn protect(&self, output: Option<&Path>) -> anyhow::Result<()> {
        let is_source = |real: PathBuf| {
            [config::FILE_NAME, secrets::FILE_NAME, lock::FILE_NAME].iter().any(|name| real.ends_with(name))
                || self.0.lock().expect("no panic while it is held").contains(&real)
        };
        match output.filter(|path| path.canonicalize().is_ok_and(is_source)) {
            Some(path) => {
                Err(bad_input(format!("the output would replace {}", path.display()), "give `-o` another name"))
            }
            None => Ok(()),
        }
    }
}
