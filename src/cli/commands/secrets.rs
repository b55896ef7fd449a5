use anyhow::Result;

use crate::base::yaml::{Document, Node};
use crate::cli::source::Source;
use crate::config::DEFAULT_NAME;
use crate::config::secrets::Secrets;

/// Make the secrets for a cluster file that was written by hand
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake secrets new")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write new secrets beside the cluster file, unless it has some
    #[command(after_help = "Example:\n  cozybake secrets new -c prod/cozybake.yaml")]
    New,
}

pub fn run(
    Args {
        action: Action::New,
    }: &Args,
    source: &Source,
) -> Result<()> {
    let path = Secrets::path_for_new(source.file())?;
    let mut secrets = Secrets::new()?;
    // The cluster file may be unfinished, or not there yet.
    if source.has_file() {
        let document = Document::read(source.file()).ok();
        let name = document.as_ref().and_then(|document| {
            let name = document.root.get("name").and_then(Node::text_unless_null);
            name.unwrap_or(DEFAULT_NAME).parse().ok()
        });
        secrets.bind(source.file(), name);
    }
    secrets.save(&path)?;
    say_line!("wrote {}, which git ignores; back it up", path.display());
    Ok(())
}
