use std::time::Duration;

use anyhow::Result;

use crate::base::values::Endpoint;
use crate::cli::duration;
use crate::cli::source::Source;
use crate::tools::{apply, watch};

/// Bring the running platform to the cluster file, and let new servers join
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cozybake apply --dry-run\n  cozybake apply --yes && cozybake wait"
)]
pub struct Args {
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask. What an admin has changed is still left alone
    #[arg(short, long, conflicts_with = "dry_run")]
    yes: bool,
    /// Undo one edit of an admin's, by the name that the difference gives it
    #[arg(long, value_name = "OBJECT:FIELD")]
    overwrite: Vec<String>,
    /// How long to wait for new servers, and for kinds that are still to come
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration::parse)]
    timeout: Duration,
    /// The address to connect to [default: every one in the cluster file]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = watch::parse_server)]
    server: Option<Endpoint>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let options = apply::Options {
        server: args.server.as_ref(),
        is_dry_run: args.dry_run,
        asks: !args.yes,
        overwrite: &args.overwrite,
        timeout: args.timeout,
    };
    apply::run(&source.project()?, &options)
}
