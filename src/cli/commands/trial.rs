use anyhow::Result;

use crate::cli::duration;
use crate::cli::source::{Flags, Source};
use crate::config::engine::EngineName;
use crate::tools::trial::{self, Options};

/// Boot one machine, or the cluster file's nodes, in local virtual machines
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cozybake try --distro rocky10\n  cozybake try --image node.qcow2 -- kubectl get pods -A"
)]
pub struct Args {
    /// What the machine runs, if there is no cluster file
    #[arg(long)]
    distro: Option<String>,
    /// What runs Kubernetes [default: k3s]
    #[arg(long, ignore_case = true)]
    engine: Option<EngineName>,
    #[command(flatten)]
    options: Options,
    /// When to give up and say what is stuck: 45m or 1h30m
    #[arg(long, value_name = "TIME", default_value = "2h", value_parser = duration::parse)]
    timeout: std::time::Duration,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let real = source.project_to_try(&Flags::of(args.distro.clone(), args.engine))?;
    let project = trial::local_copy(&real, &|| source.read_secrets(), &source.profiles)?;
    say!("{}", project.warnings);
    trial::run(project, &args.options, args.timeout)
}
