use anyhow::Result;

use crate::base::output;
use crate::cli::source::Source;
use crate::config::companions::Companion;
use crate::config::lock::Lock;
use crate::deliver::bundle::pin;
use crate::download::Downloader;

/// Record the digests of the engine, Helm and the installer chart in cozybake.lock
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, source: &Source) -> Result<()> {
    let project = source.unpinned_project()?;
    let old = Lock::read_beside(source.file())?;
    let new = pin::resolve(&project, &Downloader::new()?)?;
    old.map_or(Ok(()), |old| pin::refuse_changes(&old, &new))?;
    write(&new, source)
}

pub(super) fn write(lock: &Lock, source: &Source) -> Result<()> {
    let path = Companion::Lock.path(source.file());
    output::replace(&path, lock.text().as_bytes())?;
    say_line!("pinned in {}:", path.display());
    lock.entries()
        .iter()
        .for_each(|(name, version, _)| say_line!("  {name} {version}"));
    Ok(())
}
