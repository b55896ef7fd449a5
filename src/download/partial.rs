//! A download on its way: kept apart from whole files, and continued from where it stopped.

use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::digest::{Digest, Hasher};
use super::retries::{Failure, Retries};

/// A server's answer to a request for a file from some byte on.
pub struct Rest {
    /// That byte, or 0 if the server sends the whole file.
    pub(super) start: u64,
    pub(super) length: Option<u64>,
    pub(super) bytes: Box<dyn BufRead>,
}

impl Rest {
    /// The digest will tell whether the file is whole.
    pub(super) fn nothing_after(start: u64) -> Self {
        Self {
            start,
            length: Some(0),
            bytes: Box::new(io::empty()),
        }
    }
}

pub struct Transfer<'a> {
    pub digest: &'a Digest,
    /// Where the file appears once it has that digest.
    pub whole: &'a Path,
    pub partial: &'a Path,
    pub retries: Retries,
}

impl Transfer<'_> {
    /// `open` asks for the file from a byte on, and `show` gets the bytes so far and in all.
    pub fn run(
        &self,
        open: impl Fn(u64) -> Result<Rest, Failure>,
        mut show: impl FnMut(u64, u64),
    ) -> Result<()> {
        let digest = self.digest;
        let mut partial = Partial::lock(self.partial, digest)
            .with_context(|| format!("writing {}", self.partial.display()))?;
        // Another process may have fetched it while this one waited.
        if digest.is_of(self.whole) {
            return Ok(());
        }
        let mut complete = |partial: &mut Partial| -> Result<Digest> {
            self.retries.run(|| partial.extend(&open, &mut show))?;
            partial.is_worth_keeping = false;
            Ok(partial.hasher.digest())
        };
        let mut found = complete(&mut partial)?;
        if found != *digest && partial.is_pieced {
            partial.start_over()?;
            found = complete(&mut partial)?;
        }
        if found != *digest {
            bail!(
                "wrong checksum: expected {digest}, received {found}; the file was damaged or has been replaced, and was not kept"
            );
        }
        fs::rename(self.partial, self.whole)
            .with_context(|| format!("writing {}", self.whole.display()))
    }
}

struct Partial<'a> {
    path: &'a Path,
    file: File,
    expected: &'a Digest,
    /// Has seen what the file holds.
    hasher: Hasher,
    furthest: u64,
    /// Whether it holds bytes from more than one answer, which may have come from different files.
    is_pieced: bool,
    /// Otherwise it is removed when it is dropped.
    is_worth_keeping: bool,
}

impl<'a> Partial<'a> {
    /// Waits while another process has it.
    fn lock(path: &'a Path, expected: &'a Digest) -> io::Result<Self> {
        loop {
            let file = File::options().create(true).append(true).open(path)?;
            file.lock()?;
            // The other process has moved or removed the file that it held.
            if is_at(&file, path) {
                let mut hasher = expected.hasher();
                hasher.read(File::open(path)?)?;
                return Ok(Self {
                    path,
                    file,
                    expected,
                    hasher,
                    furthest: 0,
                    is_pieced: false,
                    is_worth_keeping: false,
                });
            }
        }
    }

    fn start_over(&mut self) -> io::Result<()> {
        self.furthest = 0;
        self.empty()
    }

    fn empty(&mut self) -> io::Result<()> {
        self.hasher = self.expected.hasher();
        self.file.set_len(0)
    }

    /// One try at the rest.
    fn extend(
        &mut self,
        open: impl Fn(u64) -> Result<Rest, Failure>,
        mut show: impl FnMut(u64, u64),
    ) -> Result<(), Failure> {
        let held = self.file.metadata()?.len();
        self.is_worth_keeping = held > 0;
        let mut rest = open(held)?;
        if rest.start < held {
            self.empty()?;
        }
        self.is_pieced = rest.start > 0;
        let (before, mut length) = (self.furthest, rest.start);
        loop {
            show(length, rest.start + rest.length.unwrap_or(0));
            let chunk = match rest.bytes.fill_buf() {
                Ok([]) => return Ok(()),
                Ok(chunk) => chunk,
                Err(error) if self.furthest > before => {
                    return Err(Failure::AfterProgress(error.into()));
                }
                Err(error) => return Err(Failure::Transient(error.into())),
            };
            self.hasher.update(chunk);
            let (written, count) = (self.file.write_all(chunk), chunk.len());
            // A full disk gets its space back.
            self.is_worth_keeping = written.is_ok();
            written.with_context(|| format!("writing {}", self.path.display()))?;
            rest.bytes.consume(count);
            length += count as u64;
            self.furthest = self.furthest.max(length);
        }
    }
}

impl Drop for Partial<'_> {
    fn drop(&mut self) {
        if !self.is_worth_keeping && is_at(&self.file, self.path) {
            let _ = fs::remove_file(self.path);
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(held), Ok(named)) if held.ino() == named.ino())
}
