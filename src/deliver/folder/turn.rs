//! One run at a time in an output folder, from its first look to its last write.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::output;

/// Lasts until it is dropped.
pub struct Turn {
    folder: PathBuf,
    /// Absent while the folder is.
    lock: Option<File>,
}

impl Turn {
    pub fn wait(folder: &Path) -> Result<Self> {
        output::require_folder_name(folder)?;
        let mut turn = Self {
            folder: folder.into(),
            lock: None,
        };
        if folder.exists() {
            turn.lock()?;
        }
        Ok(turn)
    }

    /// A run that is refused makes no folder, so a new one is locked only now.
    pub fn create_folder(&mut self) -> Result<()> {
        if self.lock.is_some() {
            return Ok(());
        }
        output::create_folder(&self.folder)?;
        self.lock()?;
        ensure!(
            self.folder.read_dir()?.next().is_none(),
            "another run has just written {}, so this one wrote nothing",
            self.folder.display()
        );
        Ok(())
    }

    fn lock(&mut self) -> Result<()> {
        let locking = || format!("locking {}", self.folder.display());
        let folder = File::open(&self.folder).with_context(locking)?;
        if let Err(TryLockError::WouldBlock) = folder.try_lock() {
            say_line!("waiting for another run in {}", self.folder.display());
        }
        folder.lock().with_context(locking)?;
        self.lock = Some(folder);
        Ok(())
    }
}
