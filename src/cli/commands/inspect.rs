use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::findings::{Findings, Refusal};
use crate::base::output;
use crate::cli::source::Source;
use crate::deliver::media::read::MediumFile;
use crate::deliver::read_back::{self, Entry};
use crate::engine;
use crate::features::program;
use crate::tools::mask;

/// List and print what a rendered file will put on a machine, secrets masked
#[derive(clap::Args)]
#[command(after_help = format!("Example:\n  cozybake inspect user-data {}", engine::EXAMPLE_FILE))]
pub struct Args {
    /// A file, a seed image or an installer's answers that cozybake wrote
    #[arg(required_unless_present = "report_script")]
    file: Option<PathBuf>,
    /// Print only this file of the machine
    path: Option<String>,
    /// List the files without their contents
    #[arg(long, conflicts_with = "path")]
    list: bool,
    /// Print the script of `cozybake-node report`, for a machine whose user-data had no room for
    /// it: pipe it to `ssh NODE sudo bash`
    #[arg(long, conflicts_with_all = ["file", "list"])]
    report_script: bool,
}

pub fn run(args: &Args, _: &Source) -> Result<()> {
    let Some(file) = &args.file else {
        return output::print(&program::REPORT.bytes);
    };
    let mut contents = read_back::open(file)?;
    let mut text = format!("{}\n\n", contents.kind);
    for file in &contents.on_medium {
        writeln!(text, "{:>12}  {}", file.size, file.path.escape_debug())?;
    }
    if !contents.on_medium.is_empty() {
        text.push('\n');
    }
    writeln!(text, "{}", mask::masked(&contents.settings))?;
    contents.files.splice(..0, contents.answers);
    for file in &contents.files {
        writeln!(
            text,
            "{:04o} {:>7}  {}",
            file.mode,
            file.bytes.len(),
            file.path.escape_debug()
        )?;
    }
    let shown = |file: MediumFile| Some(Entry::public(&file.path, file.bytes?));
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
        let found = found.ok_or_else(|| Findings::from(Refusal::unknown("file", path, &paths)))?;
        return output::print(mask::masked_file(found));
    }
    output::print(text)?;
    if !args.list {
        for file in &contents.files {
            output::print(format!("\n==> {} <==\n", file.path.escape_debug()))?;
            output::print(mask::masked_file(file))?;
        }
    }
    Ok(())
}
