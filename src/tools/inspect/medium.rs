//! What a seed medium or a live ISO puts on a machine.

use std::path::Path;

use anyhow::Result;

use super::Contents;
use crate::deliver::media::Filesystem;
use crate::deliver::media::read::{self, MAIN_FILES, is_shown};

pub(super) fn read(path: &Path, filesystem: Filesystem) -> Result<Contents> {
    let (place, on_medium) = read::files(path, filesystem)?;
    let main = on_medium
        .iter()
        .find(|file| MAIN_FILES.contains(&file.path.as_str()))
        .and_then(|file| file.bytes.as_ref());
    let mut contents = match main {
        Some(bytes) => super::read(bytes)?,
        None => Contents {
            kind: "no user-data".into(),
            ..Contents::default()
        },
    };
    contents.kind = format!("{}, {place}", contents.kind);
    contents.on_medium = on_medium;
    contents
        .on_medium
        .iter_mut()
        .filter(|file| !is_shown(&file.path))
        .for_each(|file| file.bytes = None);
    Ok(contents)
}
