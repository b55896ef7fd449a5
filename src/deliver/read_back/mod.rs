//! Reads a rendered file back into what it puts on a machine.

mod answers;
mod cloud_init;
mod ignition;
mod medium;
mod payload;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use super::media;
use super::media::read::MediumFile;
use crate::base::findings::{Findings, bad_input};
use crate::base::input;
use crate::base::values::Sha256;
use crate::{engine, render};

/// What one file may expand to, with all the files in it.
const MAX_EXPANDED: usize = 32 << 20;
/// About what a value of YAML or JSON takes in memory, beside its text.
const BYTES_OF_A_VALUE: usize = 100;

#[derive(Default)]
pub struct Contents {
    /// Such as `cloud-config, in MIME`.
    pub kind: String,
    /// All that is not a file, as YAML.
    pub settings: String,
    pub files: Vec<Entry>,
    /// What an installer reads and runs, without the encoded files that it installs.
    pub answers: Vec<Entry>,
    /// The files of the medium itself.
    pub on_medium: Vec<MediumFile>,
}

pub struct Entry {
    pub path: String,
    pub mode: u32,
    pub bytes: Vec<u8>,
}

impl Entry {
    pub fn public(path: &str, bytes: Vec<u8>) -> Self {
        Self {
            path: path.into(),
            mode: 0o644,
            bytes,
        }
    }
}

impl Contents {
    /// The hash of the CA of the cluster that the machine would join.
    pub fn cluster(&self) -> Option<Sha256> {
        self.files
            .iter()
            .find_map(|file| engine::pinned_authority(&file.path, &file.bytes))
    }
}

/// A rendered file or a medium.
pub fn open(path: &Path) -> Result<Contents> {
    match media::read::filesystem(path) {
        Some(filesystem) => Reader::default()
            .medium(path, filesystem)
            .map_err(as_bad_input),
        None => read(&input::read_bytes(path).map_err(Findings::from)?),
    }
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    Reader::default().file(bytes).map_err(as_bad_input)
}

fn as_bad_input(error: anyhow::Error) -> anyhow::Error {
    if error.is::<Findings>() {
        return error;
    }
    bad_input(
        format!("this file cannot be read back: {error:#}"),
        "give a file that cozybake wrote",
    )
}

#[derive(Default)]
struct Reader {
    expanded: usize,
}

impl Reader {
    fn file(&mut self, bytes: &[u8]) -> Result<Contents> {
        if !bytes.starts_with(b"{") && answers::is_script(bytes) {
            let mut contents = Contents {
                kind: "an installer's answers".into(),
                ..Contents::default()
            };
            self.answers("answers", bytes, &mut contents)?;
            return Ok(contents);
        }
        let mut contents = self.config(bytes)?;
        self.unpack_live_files(&mut contents)?;
        Ok(contents)
    }

    fn config(&mut self, bytes: &[u8]) -> Result<Contents> {
        if bytes.trim_ascii_start().starts_with(b"{") {
            ignition::read(bytes, self)
        } else if bytes.starts_with(render::payload::FIRST_LINE.as_bytes()) {
            payload::read(bytes)
        } else {
            cloud_init::read(bytes, self)
        }
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.expanded += bytes;
        anyhow::ensure!(self.expanded <= MAX_EXPANDED, "it expands to over 32 MiB");
        Ok(())
    }

    fn gunzip(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut expanded = Vec::new();
        flate2::read::GzDecoder::new(bytes)
            .take((MAX_EXPANDED - self.expanded) as u64 + 1)
            .read_to_end(&mut expanded)
            .context("expanding gzip")?;
        self.count(expanded.len())?;
        Ok(expanded)
    }
}
