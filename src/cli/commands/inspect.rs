use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::findings::{Findings, Refusal};
use crate::base::output;
use crate::cli::source::Source;
use crate::deliver::media::read::MediumFile;
use crate::engine;
use crate::tools::inspect::{self, Entry};

/// List and print what a rendered file will put on a machine, secrets masked
#[derive(clap::Args)]
#[command(after_help = format!("Example:\n  cozybake inspect user-data {}", engine::EXAMPLE_FILE))]
pub struct Args {
    /// A file or a seed image that cozybake wrote
    file: PathBuf,
    /// Print only this file of the machine
    path: Option<String>,
    /// List the files without their contents
    #[arg(long, conflicts_with = "path")]
    list: bool,
}

pub fn run(args: &Args, _: &Source) -> Result<()> {
    let mut contents = inspect::open(&args.file)?;
    let mut text = format!("{}\n\n", contents.kind);
    for file in &contents.on_medium {
        writeln!(text, "{:>12}  {}", file.size, file.path.escape_debug())?;
    }
    if !contents.on_medium.is_empty() {
        text.push('\n');
    }
    writeln!(text, "{}", inspect::masked(&contents.settings))?;
    for file in &contents.files {
        writeln!(
            text,
            "{:04o} {:>7}  {}",
            file.mode,
            file.bytes.len(),
            file.path.escape_debug()
        )?;
    }
    let shown = |file: MediumFile| {
        Some(Entry {
            bytes: file.bytes?,
            path: file.path,
            mode: 0o644,
        })
    };
    contents
        .files
        .extend(contents.on_medium.into_iter().filter_map(shown));
    if let Some(path) = &args.path {
        let paths: Vec<_> = contents
            .files
            .iter()
            .map(|file| file.path.as_str())
            .collect();
        let found = contents.files.iter().find(|file| file.path == *path);
        return output::print(
            found
                .ok_or_else(|| Findings::from(Refusal::unknown("file", path, &paths)))?
                .masked(),
        );
    }
    if args.list {
        return output::print(text);
    }
    for file in &contents.files {
        write!(
            text,
            "\n==> {} <==\n{}",
            file.path.escape_debug(),
            file.masked()
        )?;
    }
    output::print(text)
}
