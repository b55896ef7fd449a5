//! What a seed medium, an installer's medium or a live ISO puts on a machine.

use std::path::Path;

use anyhow::Result;

use super::{Contents, Reader};
use crate::deliver::media::Filesystem;
use crate::deliver::media::read::{self, MAIN_FILES};

impl Reader {
    pub(super) fn medium(&mut self, path: &Path, filesystem: Filesystem) -> Result<Contents> {
        let (place, mut on_medium) = read::files(path, filesystem)?;
        let main = on_medium
            .iter_mut()
            .find(|file| MAIN_FILES.contains(&file.path.as_str()))
            .and_then(|file| file.bytes.take());
        let mut contents = match main {
            Some(bytes) => self.file(&bytes)?,
            None => Contents {
                kind: "no user-data".into(),
                ..Contents::default()
            },
        };
        for file in &mut on_medium {
            if read::is_shown(&file.path) {
                continue;
            }
            if let Some(bytes) = file.bytes.take()
                && !MAIN_FILES.contains(&file.path.as_str())
            {
                self.answers(&file.path, &bytes, &mut contents)?;
            }
        }
        if !contents.answers.is_empty() {
            contents.kind = "an installer's answers".into();
        }
        contents.kind = format!("{}, {place}", contents.kind);
        contents.on_medium = on_medium;
        Ok(contents)
    }
}
