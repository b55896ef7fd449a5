//! Writing results. They are credentials, so files get mode 0600, and each appears whole or not at
//! all.

use std::fs;
use std::io::{self, IsTerminal, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::findings::bad_input;

/// Followed as links, the last two would lead to a file that the shell is appending to.
fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"]
        .map(Path::new)
        .contains(&path)
}

/// To `path`, or to stdout without one or for `-`.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    match path {
        Some(path) if !is_stdout(path) => {
            require_folder_of(path).and_then(|()| replace(path, bytes))
        }
        _ => print(bytes),
    }
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    if stdout.is_terminal() && str::from_utf8(bytes.as_ref()).is_err() {
        return Err(binary_to_terminal());
    }
    Ok(stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())?)
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = match fs::metadata(path) {
        Ok(found) if found.is_dir() => return Err(is_a_folder(path)),
        // A rename would put a plain file in the place of /dev/null or a pipe.
        Ok(found) if !found.is_file() => fs::write(path, bytes),
        _ => behind_links(path).and_then(|target| persist(&target, bytes)),
    };
    written.with_context(|| format!("writing {}", path.display()))
}

/// As `write`, for binary output that may be too large for memory. `fill` gets an empty file in
/// which it can seek.
pub fn write_with(
    path: Option<&Path>,
    fill: impl FnOnce(&mut fs::File) -> Result<()>,
) -> Result<()> {
    let path = path.filter(|path| !is_stdout(path));
    path.map_or(Ok(()), require_folder_of)?;
    match path {
        None if io::stdout().is_terminal() => return Err(binary_to_terminal()),
        Some(path) if path.is_dir() => return Err(is_a_folder(path)),
        Some(path) if path.is_file() || !path.exists() => {
            let writing = || format!("writing {}", path.display());
            let target = behind_links(path).with_context(writing)?;
            let mut file = staged(&target, &[]).with_context(writing)?;
            fill(file.as_file_mut())?;
            return file.persist(&target).map(drop).with_context(writing);
        }
        _ => {}
    }
    let mut file = tempfile::tempfile().context("making a temporary file")?;
    fill(&mut file)?;
    file.rewind()?;
    let Some(device) = path else {
        return Ok(io::copy(&mut file, &mut io::stdout().lock()).map(drop)?);
    };
    let mut target =
        fs::File::create(device).with_context(|| format!("opening {}", device.display()))?;
    if target.is_terminal() {
        return Err(binary_to_terminal());
    }
    io::copy(&mut file, &mut target)
        .map(drop)
        .with_context(|| format!("writing {}", device.display()))
}

fn binary_to_terminal() -> anyhow::Error {
    bad_input(
        "the output is binary, and would go to a terminal",
        "add `-o FILE`",
    )
}

fn is_a_folder(path: &Path) -> anyhow::Error {
    bad_input(format!("{} is a folder", path.display()), "name a file")
}

/// For what cannot be made again: never overwrites, and is on the disk when this returns.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    refuse_existing(path)?;
    let created = staged(path, bytes).and_then(|file| {
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        fs::File::open(folder_of(path))?.sync_all()
    });
    created.with_context(|| format!("writing {}", path.display()))
}

pub fn refuse_existing(path: &Path) -> Result<()> {
    if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(is_a_folder(path));
    }
    match path.symlink_metadata() {
        Ok(_) => Err(bad_input(
            format!("{} exists, and is never overwritten", path.display()),
            "move it away, or work in another folder",
        )),
        Err(_) => Ok(()),
    }
}

/// It need not exist yet.
pub fn require_folder_name(path: &Path) -> Result<()> {
    if is_stdout(path) || path.exists() && !path.is_dir() {
        return Err(bad_input(
            format!("{} is not a folder", path.display()),
            "give `-o` another name",
        ));
    }
    Ok(())
}

pub fn require_folder_of(path: &Path) -> Result<()> {
    match folder_of(path) {
        folder if folder.is_dir() => Ok(()),
        folder => Err(bad_input(
            format!("there is no folder {}", folder.display()),
            "create it, or check the path",
        )),
    }
}

pub fn create_folder(path: &Path) -> Result<()> {
    let created = fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path);
    created.with_context(|| format!("creating {}", path.display()))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Where the shell's `>` would write, which need not exist yet. A rename would replace the link
/// itself.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let Ok(target) = fs::read_link(path) else {
        return Ok(path.into());
    };
    // The kernel refuses a loop, and a stranger's link in a shared folder.
    if fs::exists(path)? {
        fs::canonicalize(path)
    } else {
        behind_links(&folder_of(path).join(target))
    }
}

fn persist(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staged(path, bytes)?.persist(path)?;
    Ok(())
}

fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    Ok(file)
}
