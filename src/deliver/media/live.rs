//! The embed area of a Fedora CoreOS live ISO: a stretch of zeros that the boot loader hands on as
//! one more initrd.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cpio::NewcBuilder;
use hadris_fs::sync::{FileSystem, Volume};
use hadris_fs::{Extent, MountOptions, Resolve};
use hadris_iso::Namespace;
use hadris_iso::sync::IsoFs;
use hadris_storage::host::FileDevice;
use hadris_storage::sync::BlockDevice;
use lzma_rust2::{CheckType, XzOptions, XzReader, XzWriter};
use serde::Deserialize;

use crate::base::findings::bad_input;
use crate::base::input::MAX_BYTES;
use crate::cluster::Machine;

pub const CONFIG: &str = "config.ign";
/// Keyfiles here bring the network up in the initramfs already.
const NETWORK_FOLDER: &str = "etc/coreos-firstboot-network";

/// Files by their path in the initrd.
pub type Members = Vec<(String, Vec<u8>)>;

/// The config for the live system, and the machine's network for its initramfs.
pub fn members(machine: &Machine, config: Vec<u8>) -> Members {
    let keyfiles = machine
        .static_network
        .iter()
        .flat_map(|network| network.keyfiles());
    let keyfiles = keyfiles.map(|(name, text)| (format!("{NETWORK_FOLDER}/{name}"), text.into()));
    std::iter::once((CONFIG.into(), config))
        .chain(keyfiles)
        .collect()
}

pub struct LiveIso {
    path: PathBuf,
    area: Extent,
}

/// COREOS/IGNINFO.JSO
#[derive(Deserialize)]
struct Info {
    file: String,
    offset: Option<u64>,
    length: Option<u64>,
}

impl LiveIso {
    pub fn open(path: &Path) -> Result<Self> {
        let area = FileDevice::open(path)
            .map_err(Into::into)
            .and_then(find_area)
            .map_err(|error| {
                let message = format!(
                    "{} is not a Fedora CoreOS live ISO: {error:#}",
                    path.display()
                );
                bad_input(message, "get one with `coreos-installer download -f iso`")
            })?;
        Ok(Self {
            path: path.into(),
            area,
        })
    }

    /// Empty on a fresh ISO.
    pub fn members(&self) -> Result<Members> {
        let mut area = vec![0; self.area.len() as usize];
        File::open(&self.path)?.read_exact_at(&mut area, self.area.offset())?;
        let mut members = Members::new();
        if area.iter().all(|byte| *byte == 0) {
            return Ok(members);
        }
        let mut archive = XzReader::new_mem_limit(&area[..], false, 128 << 10).take(MAX_BYTES);
        loop {
            let mut member =
                cpio::NewcReader::new(archive).context("reading the embedded initrd")?;
            let (entry, mut bytes) = (member.entry().clone(), Vec::new());
            if entry.is_trailer() {
                return Ok(members);
            }
            member.read_to_end(&mut bytes)?;
            let is_plain_file = entry.mode() & 0o100_000 != 0;
            if is_plain_file {
                members.push((entry.name().to_owned(), bytes));
            }
            archive = member.finish()?;
        }
    }

    /// What the area is to hold, or an error if that does not fit.
    pub fn area_with(&self, members: &Members) -> Result<Vec<u8>> {
        let (mut area, room) = (initrd(members)?, self.area.len() as usize);
        if area.len() > room {
            let message = format!(
                "the config is {} bytes compressed, and the ISO has room for {room}",
                area.len()
            );
            return Err(bad_input(message, "give large files and manifests by URL"));
        }
        area.resize(room, 0);
        Ok(area)
    }

    pub fn copy(&self, area: &[u8], to: &mut File) -> Result<()> {
        let copied = File::open(&self.path).and_then(|mut from| io::copy(&mut from, to));
        copied
            .and_then(|_| to.write_all_at(area, self.area.offset()))
            .with_context(|| format!("copying {}", self.path.display()))
    }
}

fn find_area(device: FileDevice) -> Result<Extent> {
    let size = device.block_count() * u64::from(device.block_size().get());
    let iso = IsoFs::mount_namespace(device, MountOptions::new(), Namespace::Primary).ok();
    let iso = Volume::new(iso.context("it is not ISO 9660")?);
    let info = match iso.read("/COREOS/IGNINFO.JSO") {
        Ok(json) => serde_json::from_slice(&json).context("reading COREOS/IGNINFO.JSO")?,
        Err(_) => Info {
            file: "IMAGES/IGNITION.IMG".into(),
            offset: None,
            length: None,
        },
    };
    let (mut iso, mut file) = (iso.lock()?, [Extent::new(0, 0)]);
    let node = iso
        .resolve(info.file.to_uppercase().as_bytes(), Resolve::default())
        .ok();
    iso.extents(node.context("it has no embed area")?, 0, &mut file)?;
    let offset = info.offset.unwrap_or(0);
    ensure!(
        offset <= file[0].len() && file[0].end() <= size,
        "it is cut short"
    );
    let rest = file[0].len() - offset;
    let length = info.length.unwrap_or(rest);
    ensure!(length <= rest.min(MAX_BYTES), "its embed area is too long");
    Ok(Extent::new(file[0].offset() + offset, length))
}

fn initrd(members: &Members) -> Result<Vec<u8>> {
    // The kernel makes no folder by itself.
    let folders: BTreeSet<_> = members
        .iter()
        .flat_map(|(path, _)| path.match_indices('/').map(|(end, _)| &path[..end]))
        .collect();
    let folders = folders.into_iter().map(|path| (path, 0o040_755, &[][..]));
    let files = members
        .iter()
        .map(|(path, bytes)| (path.as_str(), 0o100_600, &bytes[..]));
    let entries = folders
        .chain(files)
        .map(|(path, mode, bytes)| (NewcBuilder::new(path).mode(mode), Cursor::new(bytes)));
    let mut options = XzOptions::with_preset(4);
    // The only check that the kernel knows.
    options.set_check_sum_type(CheckType::Crc32);
    Ok(cpio::write_cpio(entries, XzWriter::new(Vec::new(), options)?)?.finish()?)
}
