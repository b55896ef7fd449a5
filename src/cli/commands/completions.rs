use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::base::output;
use crate::cli::Cli;
use crate::cli::source::Source;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cozybake completions bash > ~/.local/share/bash-completion/completions/cozybake"
)]
pub struct Args {
    /// The shell
    #[arg(required_unless_present = "man", ignore_case = true)]
    shell: Option<Shell>,
    /// For packagers: write the man pages into this folder
    #[arg(long, value_name = "DIR", hide = true)]
    man: Option<PathBuf>,
}

pub fn run(args: &Args, _: &Source) -> Result<()> {
    if let Some(folder) = &args.man {
        let written = fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
        written.with_context(|| format!("writing man pages to {}", folder.display()))?;
    }
    let mut script = Vec::new();
    if let Some(shell) = args.shell {
        clap_complete::generate(shell, &mut Cli::command(), "cozybake", &mut script);
    }
    output::print(script)
}
