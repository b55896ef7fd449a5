//! Disk files, through qemu-img.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::process;
use crate::base::findings::bad_input;
use crate::download::Digest;

pub(super) const PROGRAM: &str = "qemu-img";

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Qcow2,
    Raw,
    Vmdk,
    Vhd,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Qcow2 => &["qcow2", "-c"],
            Self::Raw => &["raw"],
            // The kind that clouds import.
            Self::Vmdk => &["vmdk", "-o", "subformat=streamOptimized"],
            // Otherwise the size is rounded to a disk geometry, which moves the end away from GPT's
            // second header.
            Self::Vhd => &["vpc", "-o", "subformat=dynamic,force_size=on"],
        }
    }
}

/// A base image, which is only ever read.
pub struct Source {
    info: Info,
    pub digest: Digest,
}

struct Info {
    path: PathBuf,
    format: String,
    bytes: u64,
}

impl Info {
    fn of(path: &Path) -> Result<Self> {
        // qemu-img would take what stands before a colon in a relative path for a protocol.
        let absolute = path
            .canonicalize()
            .with_context(|| format!("reading {}", path.display()))?;
        let info = process::run(
            Command::new(PROGRAM)
                .args(["info", "--output=json"])
                .arg(&absolute),
        )?;
        let info: serde_json::Value =
            serde_json::from_slice(&info).context("reading what qemu-img printed")?;
        let format = info["format"].as_str().unwrap_or("raw").to_owned();
        // To qemu-img, whatever it does not know is a raw disk.
        if format == "raw" && !has_partition_table(&absolute) {
            let hint = "give a qcow2, raw, VMDK or VHD file, unpacked if it came compressed";
            return Err(bad_input(
                format!("{} is not a disk image", path.display()),
                hint,
            ));
        }
        Ok(Self {
            path: absolute,
            format,
            bytes: info["virtual-size"].as_u64().unwrap_or(0),
        })
    }
}

impl Source {
    pub fn open(path: &Path, digest: Digest) -> Result<Self> {
        let info = Info::of(path)?;
        Ok(Self { info, digest })
    }

    /// A disk that starts as this one, and is no smaller.
    pub fn overlay(&self, path: &Path, least_gib: u32) -> Result<()> {
        let bytes = self.info.bytes.max(u64::from(least_gib) << 30);
        let mut create = Command::new(PROGRAM);
        create
            .args(["create", "-q", "-f", "qcow2", "-F", &self.info.format, "-b"])
            .args([&self.info.path, path]);
        process::run(create.arg(bytes.to_string())).map(drop)
    }
}

fn has_partition_table(path: &Path) -> bool {
    let mut signature = [0; 2];
    File::open(path)
        .and_then(|file| file.read_exact_at(&mut signature, 510))
        .is_ok()
        && signature == [0x55, 0xaa]
}

/// Any image as a raw disk. One in another format is converted to a nameless file in `scratch`.
pub fn open_raw(path: &Path, scratch: &Path) -> Result<File> {
    let name = path.display();
    if has_partition_table(path) {
        return File::open(path).with_context(|| format!("reading {name}"));
    }
    super::emulator::find_program(PROGRAM, "qemu-utils", "qemu-img")?;
    let Info { path, format, .. } = Info::of(path)?;
    // What a cut-off qcow2 has lost would be converted to zeros.
    if format == "qcow2" {
        const ONLY_WASTES_SPACE: i32 = 3;
        let check = Command::new(PROGRAM).arg("check").arg(&path).output()?;
        if !matches!(check.status.code(), Some(0 | ONLY_WASTES_SPACE)) {
            let message = format!("{name} is damaged or cut off, by `qemu-img check`");
            return Err(bad_input(message, "download or bake it again"));
        }
    }
    let raw = tempfile::NamedTempFile::new_in(scratch)?.into_temp_path();
    convert_from(&format, &path, &raw, Format::Raw)?;
    Ok(File::open(&raw)?)
}

pub(super) fn convert(from: &Path, to: &Path, format: Format) -> Result<()> {
    convert_from("qcow2", from, to, format)
}

fn convert_from(source_format: &str, from: &Path, to: &Path, format: Format) -> Result<()> {
    let mut convert = Command::new(PROGRAM);
    process::run(
        convert
            .args(["convert", "-f", source_format, "-O"])
            .args(format.options())
            .args([from, to]),
    )
    .map(drop)
}
