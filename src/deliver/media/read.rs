//! Reads seed media and live ISOs, without loading the large files that they may hold.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hadris_fat::sync::FatFs;
use hadris_fs::sync::{FileSystem, Volume};
use hadris_fs::{FileType, MountOptions};
use hadris_iso::sync::IsoFs;
use hadris_storage::host::FileDevice;

use super::Filesystem;
use super::live::{self, LiveIso};
use crate::base::input::MAX_BYTES;

pub const MAIN_FILES: [&str; 4] = [
    "user-data",
    "openstack/latest/user_data",
    "ignition/config.ign",
    live::CONFIG,
];

const ANSWERS: [&str; 4] = ["ks.cfg", "preseed.cfg", "setup", "autoinst.xml"];

/// Known to hold no secret.
const SHOWN: [&str; 5] = [
    "meta-data",
    "network-config",
    "meta_data.json",
    "network_data.json",
    ".nmconnection",
];

const MAX_FILES: usize = 10_000;

/// Up to the end of the mark that ISO 9660 has in its 17th sector.
const HEAD: u64 = 0x8006;

pub fn filesystem(path: &Path) -> Option<Filesystem> {
    let mut head = Vec::new();
    // A pipe can be read only once.
    if !path.is_file() {
        return None;
    }
    File::open(path)
        .ok()?
        .take(HEAD)
        .read_to_end(&mut head)
        .ok()?;
    let has = |offset: usize, mark: &[u8]| {
        head.get(offset..)
            .is_some_and(|rest| rest.starts_with(mark))
    };
    if has(0x8000, b"\x01CD001") {
        Some(Filesystem::Iso)
    } else if has(510, b"\x55\xaa") && has(0, b"\xeb") {
        Some(Filesystem::Fat)
    } else {
        None
    }
}

/// Where the files are, in words, and the files.
pub fn files(path: &Path, filesystem: Filesystem) -> Result<(String, Vec<MediumFile>)> {
    let (device, options) = (FileDevice::open(path)?, MountOptions::new());
    let damaged = || format!("the {filesystem} volume is damaged");
    match (LiveIso::open(path), filesystem) {
        (Ok(iso), _) => {
            let file = |(path, bytes): (String, Vec<u8>)| MediumFile {
                path,
                size: bytes.len() as u64,
                bytes: Some(bytes),
            };
            Ok((
                "in the embed area of a live ISO".into(),
                iso.members()?.into_iter().map(file).collect(),
            ))
        }
        (_, Filesystem::Iso) => list(
            IsoFs::mount(device, options).ok().with_context(damaged)?,
            filesystem,
        ),
        (_, Filesystem::Fat) => list(
            FatFs::mount(device, options).ok().with_context(damaged)?,
            filesystem,
        ),
    }
}

pub fn is_config(path: &str) -> bool {
    MAIN_FILES.contains(&path) || ANSWERS.contains(&path)
}

pub fn is_shown(path: &str) -> bool {
    SHOWN.iter().any(|ending| path.ends_with(ending))
}

fn list(
    mut mounted: impl FileSystem<DeviceError = std::io::Error>,
    kind: Filesystem,
) -> Result<(String, Vec<MediumFile>)> {
    let label = mounted
        .label(&mut [0; 384])?
        .unwrap_or_default()
        .escape_debug()
        .to_string();
    let volume = Volume::new(mounted);
    let (mut files, mut budget) = (Vec::new(), 2 * MAX_BYTES);
    for (count, found) in volume.walk("/")?.enumerate() {
        ensure!(count < MAX_FILES, "it holds over {MAX_FILES} files");
        let found = found?;
        let path = String::from_utf8_lossy(found.path())
            .trim_start_matches('/')
            .to_owned();
        if found.entry().file_type() != FileType::File {
            continue;
        }
        let size = volume.metadata(found.path())?.len();
        let mut bytes = None;
        if is_shown(&path) || is_config(&path) {
            budget = budget
                .checked_sub(size)
                .with_context(|| format!("{} is too large", path.escape_debug()))?;
            bytes = Some(volume.read(found.path())?);
        }
        files.push(MediumFile { path, size, bytes });
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok((format!("on {kind} labelled {label}"), files))
}

pub struct MediumFile {
    pub path: String,
    pub size: u64,
    /// Only of a config, or of a file that may be shown.
    pub bytes: Option<Vec<u8>>,
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded(200))]

        #[test]
        fn a_damaged_medium_is_refused_or_read_within_bounds(
            kind in select(&[Filesystem::Iso, Filesystem::Fat][..]),
            damage in prop::collection::vec(any::<(Index, u8)>(), 1..12),
        ) {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut volume = super::super::Volume::new("cidata");
            volume.add("openstack/latest/user_data", "#cloud-config").unwrap();
            volume.write(file.as_file(), kind).unwrap();
            prop_assert_eq!(files(file.path(), kind).unwrap().1.len(), 1);

            let bytes = std::fs::read(file.path()).unwrap();
            let used: Vec<_> = (0..bytes.len().min(1 << 16)).filter(|at| !matches!(bytes[*at], 0 | b' ')).collect();
            for (at, byte) in damage {
                file.as_file().write_all_at(&[byte], *at.get(&used) as u64).unwrap();
            }
            if let Ok((_, found)) = files(file.path(), kind) {
                let held: usize = found.iter().flat_map(|file| &file.bytes).map(Vec::len).sum();
                prop_assert!(held <= bytes.len());
            }
        }
    }
}
