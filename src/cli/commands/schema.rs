use std::path::PathBuf;

use anyhow::Result;

use crate::base::output;
use crate::cli::source::Source;
use crate::cluster::sources;
use crate::config::schema;

/// Print the cluster file's JSON Schema, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake schema -o cozybake.schema.json")]
pub struct Args {
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    sources::known(Some(source.file()), &source.profiles).protect(args.output.as_deref())?;
    output::write(args.output.as_deref(), schema::text().as_bytes())
}
