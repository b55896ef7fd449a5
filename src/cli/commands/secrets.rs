use anyhow::Result;

use crate::cli::source::Source;
use crate::config::secrets::{self, Secrets};

/// Make the secrets for a cluster file that was written by hand
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake secrets new")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write cozybake.secrets.yaml beside the cluster file, unless it exists
    #[command(after_help = "Example:\n  cozybake secrets new -c prod/cozybake.yaml")]
    New,
}

pub fn run(
    Args {
        action: Action::New,
    }: &Args,
    source: &Source,
) -> Result<()> {
    let path = secrets::path_beside(source.file());
    Secrets::new()?.save(&path)?;
    say_line!(
        "wrote {}; back it up, and keep it out of version control",
        path.display()
    );
    Ok(())
}
