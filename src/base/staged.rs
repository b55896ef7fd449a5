//! A file of mode 0600 that has no name until it is whole, so that a run which is killed leaves
//! nothing behind.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};
use tempfile::NamedTempFile;

use super::output::folder_of;

pub struct Staged {
    pub file: File,
    target: PathBuf,
}

impl Staged {
    pub fn new(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        let mut file = tempfile::tempfile_in(folder_of(target))?;
        // FAT has no modes, and refuses this.
        let _ = file.set_permissions(Permissions::from_mode(0o600));
        file.write_all(bytes)?;
        Ok(Self {
            file,
            target: target.into(),
        })
    }

    /// The old file goes a moment before the new one comes: a rename would need a second name.
    pub fn replace(self) -> io::Result<()> {
        let mut linked = self.link();
        if linked.as_ref().is_err_and(is_taken) && fs::remove_file(&self.target).is_ok() {
            linked = self.link();
        }
        if linked.is_err() {
            self.named_copy()?.persist(&self.target)?;
        }
        Ok(())
    }

    /// Never overwrites, and is on the disk when this returns.
    pub fn create(self) -> io::Result<()> {
        self.file.sync_all()?;
        if self.link().is_err() {
            let copy = self.named_copy()?;
            copy.as_file().sync_all()?;
            copy.persist_noclobber(&self.target)?;
        }
        File::open(folder_of(&self.target))?.sync_all()
    }

    fn link(&self) -> io::Result<()> {
        let nameless = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        Ok(linkat(
            CWD,
            nameless,
            CWD,
            &self.target,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    /// Only Linux can give a file its first name, and not on every filesystem.
    fn named_copy(&self) -> io::Result<NamedTempFile> {
        let (mut copy, mut file) = (NamedTempFile::new_in(folder_of(&self.target))?, &self.file);
        file.rewind()?;
        io::copy(&mut file, copy.as_file_mut())?;
        Ok(copy)
    }
}

fn is_taken(error: &io::Error) -> bool {
    error.kind() == ErrorKind::AlreadyExists
}
