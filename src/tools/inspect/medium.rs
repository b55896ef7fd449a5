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

use super::{Carried, Contents};
use crate::base::input::MAX_BYTES;
use crate::deliver::media::Filesystem;
use crate::deliver::media::live::{self, LiveIso};

const MAIN_FILES: [&str; 4] = ["user-data", "openstack/latest/user_data", "ignition/config.ign", live::CONFIG];
const ANSWERS: [&str; 3] = ["ks.cfg", "preseed.cfg", "autoinst.xml"];
/// Each of our configs holds one: a seed's, the answers with the disk script in them, Debian's, and a live installer's.
const MARKS: [&str; 4] =
    ["bin/cozybake-node", "cozybake: nothing is installed", "/dev/cozybake-no-disk", "cozybake-coreos-disk"];
/// Known to hold no secret.
const SHOWN: [&str; 5] = ["meta-data", "network-config", "meta_data.json", "network_data.json", ".nmconnection"];
const MAX_FILES: usize = 10_000;

/// Up to the end of the mark that ISO 9660 has in its 17th sector.
const HEAD: u64 = 0x8006;

pub(super) fn filesystem(path: &Path) -> Option<Filesystem> {
    let mut head = Vec::new();
    // A pipe can be read only once.
    path.is_file().then(|| File::open(path)?.take(HEAD).read_to_end(&mut head))?.ok()?;
    let has = |offset: usize, mark: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(mark));
    [(Filesystem::Iso, has(0x8000, b"\x01CD001")), (Filesystem::Fat, has(510, b"\x55\xaa") && has(0, b"\xeb"))]
        .into_iter()
        .find_map(|(filesystem, is_there)| is_there.then_some(filesystem))
}

pub fn is_our_medium(path: &Path) -> bool {
    let Some(Ok((_, files))) = filesystem(path).map(|filesystem| carried(path, filesystem)) else { return false };
    let configs = files.iter().filter(|file| is_config(&file.path)).filter_map(|file| file.bytes.as_deref());
    configs.map(String::from_utf8_lossy).any(|text| MARKS.iter().any(|mark| text.contains(mark)))
}

/// Where the files are, in words, and the files.
fn carried(path: &Path, filesystem: Filesystem) -> Result<(String, Vec<Carried>)> {
    let (device, options) = (FileDevice::open(path)?, MountOptions::new());
    let damaged = || format!("the {filesystem} volume is damaged");
    match (LiveIso::open(path), filesystem) {
        (Ok(iso), _) => {
            let carry =
                |(path, bytes): (String, Vec<u8>)| Carried { path, size: bytes.len() as u64, bytes: Some(bytes) };
            Ok(("in the embed area of a live ISO".into(), iso.members()?.into_iter().map(carry).collect()))
        }
        (_, Filesystem::Iso) => list(IsoFs::mount(device, options).ok().with_context(damaged)?, filesystem),
        (_, Filesystem::Fat) => list(FatFs::mount(device, options).ok().with_context(damaged)?, filesystem),
    }
}

pub(super) fn read(path: &Path, filesystem: Filesystem) -> Result<Contents> {
    let (place, carried) = carried(path, filesystem)?;
    let main =
        carried.iter().find(|file| MAIN_FILES.contains(&file.path.as_str())).and_then(|file| file.bytes.as_ref());
    let mut contents = match main {
        Some(bytes) => super::read(bytes)?,
        None => Contents { kind: "no user-data".into(), ..Contents::default() },
    };
    contents.kind = format!("{}, {place}", contents.kind);
    contents.carried = carried;
    contents.carried.iter_mut().filter(|file| !is_shown(&file.path)).for_each(|file| file.bytes = None);
    Ok(contents)
}

fn is_config(path: &str) -> bool {
    MAIN_FILES.contains(&path) || ANSWERS.contains(&path)
}

fn is_shown(path: &str) -> bool {
    SHOWN.iter().any(|ending| path.ends_with(ending))
}

fn list(
    mut mounted: impl FileSystem<DeviceError = std::io::Error>,
    kind: Filesystem,
) -> Result<(String, Vec<Carried>)> {
    let label = mounted.label(&mut [0; 384])?.unwrap_or_default().escape_debug().to_string();
    let volume = Volume::new(mounted);
    let (mut files, mut budget) = (Vec::new(), 2 * MAX_BYTES);
    for (count, found) in volume.walk("/")?.enumerate() {
        ensure!(count < MAX_FILES, "it holds over {MAX_FILES} files");
        let found = found?;
        let path = String::from_utf8_lossy(found.path()).trim_start_matches('/').to_owned();
        if found.entry().file_type() != FileType::File {
            continue;
        }
        let size = volume.metadata(found.path())?.len();
        let mut bytes = None;
        if is_shown(&path) || is_config(&path) {
            budget = budget.checked_sub(size).with_context(|| format!("{} is too large", path.escape_debug()))?;
            bytes = Some(volume.read(found.path())?);
        }
        files.push(Carried { path, size, bytes });
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok((format!("on {kind} labelled {label}"), files))
}
