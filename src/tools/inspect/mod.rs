//! Reads a rendered file back into what it puts on a machine.

mod cloud_init;
mod ignition;
mod mask;
mod medium;
mod payload;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::findings::{Findings, bad_input};
use crate::base::input;
use crate::deliver::media;
use crate::deliver::media::read::MediumFile;
use crate::render;

pub use mask::masked;

/// What a file may expand to.
const MAX_EXPANDED: u64 = 64 << 20;

#[derive(Default)]
pub struct Contents {
    /// Such as `cloud-config, in MIME`.
    pub kind: String,
    /// All that is not a file, as YAML.
    pub settings: String,
    pub files: Vec<Entry>,
    /// The files of the medium itself.
    pub on_medium: Vec<MediumFile>,
}

pub struct Entry {
    pub path: String,
    pub mode: u32,
    pub bytes: Vec<u8>,
}

/// A rendered file or a medium.
pub fn open(path: &Path) -> Result<Contents> {
    match media::read::filesystem(path) {
        Some(filesystem) => medium::read(path, filesystem).map_err(as_bad_input),
        None => read(&input::read_bytes(path).map_err(Findings::from)?),
    }
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let contents = if bytes.trim_ascii_start().starts_with(b"{") {
        ignition::read(bytes)
    } else if bytes.starts_with(render::payload::FIRST_LINE.as_bytes()) {
        payload::read(bytes)
    } else {
        cloud_init::read(bytes)
    };
    contents.map_err(as_bad_input)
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

fn gunzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut expanded = Vec::new();
    flate2::read::GzDecoder::new(bytes)
        .take(MAX_EXPANDED + 1)
        .read_to_end(&mut expanded)
        .context("expanding gzip")?;
    ensure!(
        expanded.len() as u64 <= MAX_EXPANDED,
        "it expands to over 64 MiB"
    );
    Ok(expanded)
}
