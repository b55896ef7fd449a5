//! Writing results. They are credentials, so files get mode 0600, and each appears whole or not at
//! all.

use std::fs;
use std::io::{self, IsTerminal, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::findings::bad_input;
use super::staged::Staged;

/// Followed as links, the last two would lead to a file that the shell is appending to.
fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"]
        .map(Path::new)
        .contains(&path)
}

/// To `path`, or to stdout without one or for `-`. For what can be made again: an interruption may
/// leave no file, but leaves no temporary one.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    match path {
        Some(path) if !is_stdout(path) => {
            require_folder_of(path)?;
            write_file(path, bytes, |target| Staged::new(target, bytes)?.replace())
        }
        _ => print(bytes),
    }
}

/// The plain file that `write` would fill, if any. One that the shell has opened is made private.
pub fn prepare_for_secrets(path: Option<&Path>) -> Result<Option<PathBuf>> {
    if let Some(path) = path.filter(|path| !is_stdout(path)) {
        if path.exists() && !path.is_file() {
            return Ok(None);
        }
        return Ok(behind_links(path).ok());
    }
    let stdout = fs::File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if !stdout.metadata()?.is_file() {
        return Ok(None);
    }
    if make_private(&stdout).is_err() {
        return Err(bad_input(
            "others can read the file behind stdout, and its mode cannot be changed",
            "name a file with `-o`",
        ));
    }
    Ok(fs::canonicalize("/dev/fd/1").ok())
}

/// Returns whether others had any access.
pub fn make_private(file: &fs::File) -> io::Result<bool> {
    let mode = file.metadata()?.permissions().mode();
    if mode & 0o077 == 0 {
        return Ok(false);
    }
    file.set_permissions(fs::Permissions::from_mode(mode & 0o700))?;
    Ok(true)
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

/// For a record that holds no secret: the old file is there until the new one is.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_file(path, bytes, |target| {
        named_beside(target, bytes)?.persist(target)?;
        Ok(())
    })
}

/// As `replace`, and on the disk when this returns.
pub fn store(path: &Path, bytes: &[u8]) -> Result<()> {
    write_file(path, bytes, |target| {
        let file = named_beside(target, bytes)?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        fs::File::open(folder_of(target))?.sync_all()
    })
}

fn write_file(
    path: &Path,
    bytes: &[u8],
    write_plain_file: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<()> {
    let written = match fs::metadata(path) {
        Ok(found) if found.is_dir() => return Err(is_a_folder(path)),
        // Such as /dev/null or a pipe, which must stay what it is.
        Ok(found) if !found.is_file() => fs::write(path, bytes),
        _ => behind_links(path).and_then(|target| write_plain_file(&target)),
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
            let mut staged = Staged::new(&target, &[]).with_context(writing)?;
            fill(&mut staged.file)?;
            return staged.replace().with_context(writing);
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
    let created = Staged::new(path, bytes).and_then(Staged::create);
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

fn named_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    Ok(file)
}
