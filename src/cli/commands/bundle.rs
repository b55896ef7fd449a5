use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::cli::source::Source;
use crate::config::lock::Lock;
use crate::deliver::bundle::{self, Items, pin};
use crate::download::Downloader;

/// Gather the engine, its images, Helm and the installer chart, for a closed network
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cozybake bundle -o bundle\n  cozybake bundle --arch amd64,arm64 -o bundle.tar"
)]
pub struct Args {
    /// A folder, or a file that ends in .tar
    #[arg(short, long, value_name = "DIR|FILE.tar")]
    output: PathBuf,
    /// What the nodes' processors are
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "amd64",
        ignore_case = true
    )]
    arch: Vec<Architecture>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let target = &args.output;
    let is_tar = bundle::is_tar(target);
    if target.metadata().is_ok_and(|found| {
        if is_tar {
            !found.is_file()
        } else {
            !found.is_dir()
        }
    }) {
        let kind = if is_tar { "a plain file" } else { "a folder" };
        return Err(bad_input(
            format!("{} is not {kind}", target.display()),
            "name a folder, or a file that ends in .tar",
        ));
    }
    output::require_folder_of(target)?;
    let old = Lock::read_beside(source.file())?;
    let project = if old.is_some() {
        source.project()?
    } else {
        source.unpinned_project()?
    };
    let downloader = Downloader::new()?;
    let lock = old
        .clone()
        .map_or_else(|| pin::resolve(&project, &downloader), Ok)?;

    let mut items = Items::new();
    for &architecture in &args.arch {
        architecture.warn_unless_supported();
        items.extend(bundle::items(&project.config, &lock, architecture)?);
    }
    let files = bundle::download(&project, items, &downloader)?;
    let chart = files
        .get(&lock.chart.file_name())
        .expect("every bundle has the chart");
    let sources = bundle::chart_sources(chart).context("reading the chart")?;
    files.write(target)?;
    if old.is_none() {
        super::pin::write(&lock, source)?;
    }
    say_line!("wrote {}", target.display());
    say_line!(
        "Your registry must supply Cozystack's own images (see docs/images.md), starting with:"
    );
    sources.iter().for_each(|source| say_line!("  {source}"));
    Ok(())
}
