use std::path::PathBuf;

use anyhow::Result;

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
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    terraform::write(&source.project()?, &args.output)
}
