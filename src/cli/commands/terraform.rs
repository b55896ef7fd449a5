use std::path::PathBuf;

use anyhow::Result;

use crate::cli::restore::Restore;
use crate::cli::source::Source;
use crate::deliver::terraform;

/// Write a Terraform module that launches the cluster on AWS, OCI or OpenStack
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cozybake terraform -o infra && cd infra && tofu init && tofu apply"
)]
pub struct Args {
    /// The module's folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Let the next `apply` destroy or replace an instance or volume of this node or group
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    destroy: Vec<String>,
    #[command(flatten)]
    restore: Restore,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = args.restore.add_to(source.project()?)?;
    terraform::write(&project, &args.output, &args.destroy)
}
