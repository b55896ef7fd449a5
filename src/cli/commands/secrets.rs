use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use crate::base::findings::{Findings, bad_input};
use crate::base::yaml::{Document, Node};
use crate::cli::source::Source;
use crate::config::DEFAULT_NAME;
use crate::config::binding::JOIN_REMEDY;
use crate::config::engine::EngineName;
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
    /// Write new secrets beside the cluster file, or to --secrets, unless it has some
    #[command(after_help = "Example:\n  cozybake secrets new -c prod/cozybake.yaml")]
    New,
}

pub fn run(
    Args {
        action: Action::New,
    }: &Args,
    source: &Source,
) -> Result<()> {
    let given = source.secrets_file().map_err(Findings::from)?;
    let path = Secrets::path_for_new(source.file(), given.as_deref())?;
    let mut secrets = Secrets::new()?;
    // The cluster file may be unfinished, or not there yet.
    if source.has_file() {
        let root = Document::read(source.file())
            .ok()
            .map(|document| document.root);
        let text = |key| root.as_ref()?.get(key).and_then(Node::text_unless_null);
        if root.as_ref().is_some_and(|root| root.get("join").is_some()) {
            return Err(bad_input(
                "a file with `join` needs the cluster's own token",
                JOIN_REMEDY,
            ));
        }
        if let Some(Ok(engine)) = text("engine").map(|name| EngineName::from_str(name, true)) {
            secrets.engine = engine;
        }
        let name = root
            .as_ref()
            .and_then(|_| text("name").unwrap_or(DEFAULT_NAME).parse().ok());
        secrets.bind(source.file(), name);
    }
    secrets.save(&path)?;
    if path != Path::new("-") {
        say_line!("wrote {}, which git ignores; back it up", path.display());
    }
    Ok(())
}
