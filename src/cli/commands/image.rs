use std::path::{self, Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::base::findings::{Findings, bad_input};
use crate::base::{output, yaml};
use crate::catalog::profile::{self, Profiles};
use crate::cli::source::Source;
use crate::deliver::image::{self, Bake, Base, Checksum, Format, Options};
use crate::pipeline::Project;

/// Bake a disk image with the packages, k3s and Helm already installed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cozybake image --distro debian12 -o node.qcow2\n  \
    cozybake image --distro oracle9 --base OL9-kvm.qcow2 -o node.vmdk"
)]
pub struct Args {
    /// The image; FILE.sha256 and FILE.manifest are written beside it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What to bake [default: the distro of the cluster file's first server]
    #[arg(long)]
    distro: Option<String>,
    /// The cloud image to start from [default: the vendor's newest]
    #[arg(long, value_name = "FILE|URL")]
    base: Option<String>,
    /// The base's SHA-256 or SHA-512, or a checksum file that lists it
    #[arg(long, value_name = "DIGEST|URL")]
    checksum: Option<Checksum>,
    /// [default: what the output's name ends in]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let (project, index) = project_and_machine(args.distro.as_deref(), source)?;
    let profile = &project.machines[index].profile;
    if profile.format == profile::Format::Ignition {
        return Err(bad_input(
            format!(
                "{} uses Ignition, and `image` bakes only the distros that use cloud-init",
                profile.title
            ),
            "boot the vendor's image as it is; for a closed network use `cozybake bundle`, with `iso` or `serve`",
        ));
    }
    args.options.arch.warn_unless_supported();
    let format = args.format.or(Format::of(&args.output)).ok_or_else(|| {
        bad_input(
            "the output's name does not say its format",
            "end it in .qcow2, .raw, .vmdk or .vhd, or add `--format`",
        )
    })?;
    let base = Base::choose(
        "--base",
        args.base.as_deref(),
        args.checksum.clone(),
        profile,
        args.options.arch,
    )?;
    output::require_folder_of(&args.output)?;
    for path in image::outputs(&args.output) {
        project.sources.protect(Some(&path))?;
        check_replaceable(&path, &base)?;
    }
    Bake {
        base,
        options: &args.options,
        format,
        target: &path::absolute(&args.output)?,
    }
    .run(project, index)
}

/// The first machine that runs the distro. Its `host` settings say which add-ons are baked in.
fn project_and_machine(distro: Option<&str>, source: &Source) -> Result<(Project, usize)> {
    let distro = distro
        .map(|name| {
            Profiles::new(&source.profiles)?
                .get(name)
                .map_err(Findings::from)
        })
        .transpose()?;
    let project = match &distro {
        _ if source.has_file() => source.project()?,
        Some(distro) => Project::parse(
            &yaml::to_string(&json!({"distro": distro.name})),
            &source.profiles,
        )?,
        None => {
            return Err(bad_input(
                "there is no cluster file and no `--distro`",
                "add `--distro`, such as `--distro debian12`",
            ));
        }
    };
    let index = project.machines.iter().position(|machine| match &distro {
        Some(distro) => machine.profile.name == distro.name,
        None => machine.name == project.first_machine().name,
    });
    let hint = "drop the flag, or name a distro that one of the nodes runs";
    let index = index.ok_or_else(|| {
        project
            .document
            .refuse("distro", "`--distro` contradicts the cluster file", hint)
    })?;
    Ok((project, index))
}

fn check_replaceable(path: &Path, base: &Base) -> Result<()> {
    let Ok(existing) = path.canonicalize() else {
        return Ok(());
    };
    let problem = match base {
        _ if !existing.is_file() => "is not a plain file",
        Base::File(base, _) if base.canonicalize()? == existing => "is the base image",
        _ => return Ok(()),
    };
    Err(bad_input(
        format!("{} {problem}", path.display()),
        "give `-o` another name",
    ))
}
