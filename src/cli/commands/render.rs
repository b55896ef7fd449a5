use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::findings::bad_input;
use crate::base::output;
use crate::cli::restore::{self, Restore};
use crate::cli::source::{self, Flags, Source};
use crate::cluster::{Cluster, Machine};
use crate::deliver::folder::{Turn, Update};
use crate::deliver::ownership::{self, Output, Owner};
use crate::deliver::{launch, private};
use crate::pipeline::{self, Project, Route, seed_files};
use crate::render::Form;

/// Write the file that a machine boots from
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cozybake render --distro rocky10 > user-data\n  cozybake render --all -o out"
)]
pub struct Args {
    /// The node or agent group, if there are several
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Every node and group, as DIR/NAME/user-data or DIR/NAME/config.ign
    #[arg(long, conflicts_with = "node", requires = "output")]
    all: bool,
    /// Write nothing: say which nodes are new, changed or gone, and exit 1 if any are
    #[arg(long, requires = "all")]
    check: bool,
    /// The file, or with --all the folder [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    restore: Restore,
    #[command(flatten, next_help_heading = "One machine, without a cluster file")]
    flags: Flags,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = source.project_or_one_machine(&args.flags)?;
    let project = args.restore.add_to(project)?;
    if project.config.payload.bucket == Some(true) {
        let message = "only the Terraform module knows the address of its bucket";
        let hint = "run `cozybake terraform -o DIR`, or set `payload.url` instead";
        return Err(project
            .document
            .refuse("payload.bucket", message, hint)
            .into());
    }
    match args.output.as_deref() {
        Some(folder) if args.check => return check_all(&project, folder),
        Some(folder) if args.all => write_all(&project, folder)?,
        file => write_one(
            &project,
            restore::machine(&project, args.node.as_deref())?,
            file,
        )?,
    }
    source::say_what_is_left(&project);
    Ok(())
}

fn write_one(project: &Project, machine: &Machine, file: Option<&Path>) -> Result<()> {
    let rendered = pipeline::node_files(project, machine, Route::UserData)?;
    // Under its own name, the file is part of a seed folder.
    let seed = file.filter(|file| file.ends_with(rendered.main.0));
    let companions: Vec<_> = rendered
        .seed_files
        .iter()
        .filter_map(|(name, bytes)| Some((seed?.with_file_name(name), bytes)))
        .collect();
    project.sources.protect(file)?;
    let _turn = seed
        .map(|seed| Turn::wait(output::folder_of(seed)))
        .transpose()?;
    for path in seed_files::NAMES
        .iter()
        .filter_map(|name| Some(seed?.with_file_name(name)))
    {
        check_neighbour(project, &path, !companions.is_empty())?;
    }
    private::file(project, file)?;
    output::write(file, &rendered.main.1)?;
    for (path, bytes) in companions {
        output::write(Some(&path), bytes)?;
        say_line!("also wrote {}", path.display());
    }
    if rendered.form == Form::Gzip {
        say!(
            "{}",
            launch::gzip_note(project.config.provider, &[&machine.name])
        );
    }
    if rendered.payload.is_some() {
        say_line!(
            "note: this file needs its payload, which `cozybake render --all -o DIR` writes for you to upload"
        );
    }
    if let (None, Some(lost)) = (seed, seed_files::lost_without_them(machine)) {
        say_line!("warning: {lost}");
    }
    Ok(())
}

/// One of the user's is never replaced, and an old one of ours never stays to give this node
/// another's address.
fn check_neighbour(cluster: &Cluster, path: &Path, is_wanted: bool) -> Result<()> {
    if is_wanted {
        return ownership::claim(cluster, path, Output::Headed(seed_files::MARK));
    }
    if ownership::owner(path, Output::Headed(seed_files::MARK)) == Owner::Cozybake {
        let message = format!(
            "{} is left from a node with a static network, and this one has none",
            path.display()
        );
        return Err(bad_input(message, "remove it, or give `-o` another folder"));
    }
    Ok(())
}

fn write_all(project: &Project, folder: &Path) -> Result<()> {
    let mut update = Update::new(project, folder)?;
    let added = update.add_nodes(project, "", Route::UserData)?;
    update.keep_out_of_git(project)?;
    update.apply()?;
    let gzipped = launch::gzipped(project, added.iter().map(|added| added.form));
    say_line!("nodes in {}: {}", folder.display(), update.summary());
    say!("{}", launch::gzip_note(project.config.provider, &gzipped));
    say!("{}", launch::upload_note(project, folder));
    if update.is_first() {
        Ok(())
    } else {
        update.report()
    }
}

fn check_all(project: &Project, folder: &Path) -> Result<()> {
    let mut update = Update::compare_only(project, folder)?;
    update.add_nodes(project, "", Route::UserData)?;
    // The verdict stands even if nobody reads the list.
    let reported = update.report();
    ensure!(
        update.is_current(),
        "{} is out of date: {}",
        folder.display(),
        update.summary()
    );
    reported
}
