//! An initrd, which the kernel unpacks over those that come before it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::Result;
use cpio::NewcBuilder;

use crate::base::gzip;

pub(super) enum Entry {
    File(Vec<u8>),
    Link(String),
}

/// Always compressed, since a plain archive would have to start at a multiple of four bytes.
pub(super) fn pack(entries: BTreeMap<String, Entry>) -> Result<Vec<u8>> {
    // The kernel makes no folder by itself.
    let folders: BTreeSet<String> = entries
        .keys()
        .flat_map(|path| path.match_indices('/').map(|(end, _)| path[..end].into()))
        .collect();
    let mut archive = Vec::new();
    let mut add = |path: &str, mode, bytes: &[u8]| {
        let length = u32::try_from(bytes.len())?;
        let header = NewcBuilder::new(path).mode(mode);
        let mut writer = header.write(&mut archive, length);
        writer.write_all(bytes)?;
        writer.finish()?;
        anyhow::Ok(())
    };
    for folder in folders {
        add(&folder, 0o040_755, &[])?;
    }
    for (path, entry) in entries {
        match entry {
            Entry::File(bytes) => add(&path, 0o100_755, &bytes)?,
            Entry::Link(target) => add(&path, 0o120_777, target.as_bytes())?,
        }
    }
    Ok(gzip::gzip(&cpio::newc::trailer(archive)?))
}
