//! The command line: dispatch, and exit codes.

pub mod commands;
mod duration;
mod flags;
mod restore;
pub mod source;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::base::findings::Findings;
use commands::Command;
use source::Source;

/// Bakes the first-boot files that turn stock Linux machines into a Kubernetes cluster running Cozystack
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Example:\n  cozybake render --distro rocky10 > user-data"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    source: Source,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let Err(error) = cli.command.run(&cli.source) else {
        return ExitCode::SUCCESS;
    };
    if let Some(findings) = error.downcast_ref::<Findings>() {
        say!("{findings}");
        ExitCode::from(2)
    } else if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        && error.chain().count() == 1
    {
        // The reader of stdout has all that it wants.
        ExitCode::SUCCESS
    } else {
        say_line!("error: {error:#}");
        ExitCode::FAILURE
    }
}
