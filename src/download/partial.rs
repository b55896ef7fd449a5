//! A download on its way: kept apart from the cache, and continued from where it stopped.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::ProgressBar;
use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use reqwest::header::RANGE;

use super::http::{self, Failure};

pub(super) struct Partial {
    pub path: PathBuf,
    file: File,
    furthest: u64,
    /// Whether it holds bytes from more than one answer, which may have come from different files.
    pub is_pieced: bool,
    /// Otherwise it is removed when it is dropped.
    pub is_worth_keeping: bool,
}

impl Partial {
    /// Waits while another process has it.
    pub fn lock(path: PathBuf) -> io::Result<Self> {
        loop {
            let file = File::options().create(true).append(true).open(&path)?;
            file.lock()?;
            // The other process has moved or removed the file that it held.
            if is_at(&file, &path) {
                return Ok(Self {
                    path,
                    file,
                    furthest: 0,
                    is_pieced: false,
                    is_worth_keeping: false,
                });
            }
        }
    }

    pub fn start_over(&mut self) -> io::Result<()> {
        self.furthest = 0;
        self.empty()
    }

    fn empty(&mut self) -> io::Result<()> {
        self.is_pieced = false;
        self.file.set_len(0)
    }

    /// One try at the rest.
    pub fn extend(&mut self, request: RequestBuilder, bar: &ProgressBar) -> Result<(), Failure> {
        let mut length = self.file.metadata()?.len();
        self.is_worth_keeping = length > 0;
        let mut response = http::send(if length > 0 {
            request.header(RANGE, format!("bytes={length}-"))
        } else {
            request
        })?;
        self.is_pieced = true;
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            // There is no more; the digest will tell whether it is whole.
            StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
            StatusCode::OK => length = self.empty().map(|()| 0)?,
            status => return Err(http::refusal(status).into()),
        }
        bar.set_length(length + response.content_length().unwrap_or(0));
        let (before, mut buffer) = (self.furthest, vec![0; 1 << 18]);
        loop {
            bar.set_position(length);
            let count = match response.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) if self.furthest > before => {
                    return Err(Failure::AfterProgress(error.into()));
                }
                Err(error) => return Err(Failure::Transient(error.into())),
            };
            let written = self.file.write_all(&buffer[..count]);
            // A full disk gets its space back.
            self.is_worth_keeping = written.is_ok();
            written.with_context(|| format!("writing {}", self.path.display()))?;
            length += count as u64;
            self.furthest = self.furthest.max(length);
        }
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if !self.is_worth_keeping && is_at(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(held), Ok(named)) if held.ino() == named.ino())
}
