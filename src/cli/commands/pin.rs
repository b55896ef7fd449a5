use std::path::PathBuf;

use anyhow::Result;

use crate::base::output;
use crate::cli::source::Source;
use crate::config::companions::Companion;
use crate::config::lock::Lock;
use crate::deliver::bundle::{Sources, list, pin};
use crate::download::Downloader;

/// Record the digests of the engine, Helm and the installer chart in cozybake.lock
#[derive(clap::Args)]
pub struct Args {
    /// Also those of the container images that have only a tag [default: if the lock has them]
    #[arg(long)]
    images: bool,
    /// A registry's private CA, as PEM
    #[arg(long = "ca-file", value_name = "FILE")]
    ca_files: Vec<PathBuf>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = source.unpinned_project()?;
    let old = Lock::read_beside(source.file())?;
    let downloader = Downloader::new()?;
    let sources = Sources::new(&project, &downloader, &args.ca_files)?;
    let mut new = pin::resolve(&sources)?;
    if let Some(old) = &old {
        pin::refuse_changes(old, &new)?;
    }
    let before = old.and_then(|old| old.images);
    if args.images || before.is_some() {
        let images = list::all(&sources, &project.inputs, Some(&new.chart))?;
        new.images = Some(pin::images(&sources, &images, before.as_ref())?);
    }
    write(&new, source)
}

pub(super) fn write(lock: &Lock, source: &Source) -> Result<()> {
    let path = Companion::Lock.path(source.file());
    output::replace(&path, lock.text().as_bytes())?;
    say_line!("pinned in {}:", path.display());
    lock.entries()
        .iter()
        .for_each(|(name, version, _)| say_line!("  {name} {version}"));
    if let Some(images) = &lock.images {
        say_line!("  the tags of {} images", images.len());
    }
    Ok(())
}
