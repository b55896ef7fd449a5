use std::time::Duration;

use anyhow::Result;

use crate::base::output;
use crate::base::values::Endpoint;
use crate::cli::duration;
use crate::cli::source::Source;
use crate::tools::watch;

/// Follow the cluster until the platform is ready
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cozybake wait --timeout 45m && cozybake kubeconfig -o kubeconfig"
)]
pub struct Args {
    /// When to give up and say what is stuck: 90s, 45m or 1h30m
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration::parse)]
    timeout: Duration,
    /// The address to connect to [default: every one in the cluster file]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = watch::parse_server)]
    server: Option<Endpoint>,
    /// Print a line of JSON for each change
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let cluster = source.cluster_to_reach(args.server.as_ref())?;
    let progress = watch::follow(&cluster, args.server.as_ref(), args.timeout, args.json)?;
    if args.json {
        return Ok(());
    }
    output::print(watch::welcome(&cluster, &progress))
}
