//! A disk image, checked and packed for the deploy system.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cache::{self, Cached};
use super::pieces::{self, Piece};
use super::table::Table;
use crate::base::findings::bad_input;
use crate::deliver::image::disk;
use crate::download::{self, Digest};

const LAYOUT: &str = "layout.json";
/// Holds the image's path.
const SOURCE: &str = "source";

pub struct Image {
    cached: Cached,
    pub(super) layout: Layout,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Layout {
    size: u64,
    table: Table,
    pieces: Vec<Piece>,
    missing_drivers: Vec<String>,
}

impl Image {
    /// Packs it again only when the file has changed.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        let real = path.canonicalize();
        let real = real.with_context(|| format!("reading {name}"))?;
        let file = real.metadata()?;
        let version = (
            env!("CARGO_PKG_VERSION"),
            [file.ino(), file.len()],
            [file.ctime(), file.ctime_nsec()],
        );
        let (subject, version) = (real.to_string_lossy(), format!("{version:?}"));
        let cached = Cached::get("images", &subject, &version, |folder| {
            say_line!("packing {name}");
            check_digest(path)?;
            cache::remove_stale("images", has_lost_its_source)?;
            pack(path, folder)?;
            Ok(fs::write(folder.join(SOURCE), subject.as_bytes())?)
        })?;
        let layout: Layout = serde_json::from_slice(&fs::read(cached.folder.join(LAYOUT))?)?;
        if !layout.missing_drivers.is_empty() {
            say_line!(
                "warning: {name} lacks drivers of real machines: {}\n  \
                 hint: take an image with the whole kernel, such as Debian's `generic` in place of `genericcloud`; \
                 a machine whose disk or network needs a missing driver is not installed",
                layout.missing_drivers.join(", ")
            );
        }
        Ok(Self { cached, layout })
    }

    /// Each piece's file once, with its name.
    pub fn files(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let pieces = self.layout.pieces.iter();
        let names = pieces.filter_map(|piece| piece.sha256.as_deref());
        let names: BTreeSet<_> = names.collect();
        names
            .into_iter()
            .map(|name| (name, self.cached.folder.join(name)))
    }
}

fn has_lost_its_source(folder: &Path) -> bool {
    fs::read_to_string(folder.join(SOURCE)).is_ok_and(|path| !Path::new(&path).exists())
}

/// Against the file that `cozybake image` writes beside it, if that is there.
fn check_digest(path: &Path) -> Result<()> {
    let beside = path.with_added_extension("sha256");
    let text = fs::read_to_string(&beside).unwrap_or_default();
    let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
    let Some(expected) = words.find_map(Digest::from_hex) else {
        return Ok(());
    };
    if Digest::from(download::sha256_of(path)?) != expected {
        let message = format!("{} does not match {}", path.display(), beside.display());
        return Err(bad_input(message, "download or bake it again"));
    }
    Ok(())
}

fn pack(path: &Path, folder: &Path) -> Result<()> {
    let raw: File = disk::open_raw(path, folder)?;
    let size = raw.metadata()?.len();
    let table = Table::read(&raw, size).map_err(|fault| {
        let message = format!("{} cannot be installed, as {fault}", path.display());
        bad_input(
            message,
            "give a whole cloud image, or one that `cozybake image` baked",
        )
    })?;
    let (pieces, missing_drivers) = pieces::cut(&raw, size, folder)
        .with_context(|| format!("packing {} into {}", path.display(), folder.display()))?;
    let layout = Layout {
        size,
        table,
        pieces,
        missing_drivers,
    };
    Ok(fs::write(
        folder.join(LAYOUT),
        serde_json::to_vec(&layout)?,
    )?)
}
