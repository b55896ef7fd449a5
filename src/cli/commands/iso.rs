use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::slice;

use anyhow::Result;
use rayon::prelude::*;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::cli::restore::{self, Restore};
use crate::cli::source::{self, Flags, Source};
use crate::cluster::{Cluster, Machine};
use crate::deliver::deploy::{self, Deploy, ImageArg};
use crate::deliver::folder::Turn;
use crate::deliver::installer::{Orders, Reinstall};
use crate::deliver::media::live::LiveIso;
use crate::deliver::media::{self, Filesystem, Layout, Volume};
use crate::deliver::ownership::{self, Output};
use crate::deliver::{bundle, installer, private};
use crate::features::host::login;
use crate::pipeline::Project;

/// Write seed media: a small ISO or FAT image that carries a node's files
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cozybake iso --distro debian12 -o seed.iso\n  cozybake iso --all -o seeds\n  \
                  cozybake iso --installer --image node.qcow2 --node server-1 -o server-1.iso"
)]
pub struct Args {
    /// The node or agent group, if there are several
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Every node and group, as DIR/NAME.iso or DIR/NAME.img
    #[arg(long, conflicts_with = "node", requires = "output")]
    all: bool,
    /// The file, or with --all the folder [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// What is on the volume [default: what the distro reads]
    #[arg(long, ignore_case = true)]
    layout: Option<Layout>,
    /// A FAT image for a USB stick or a disk, in place of an ISO
    #[arg(long)]
    fat: bool,
    /// Copy this Fedora CoreOS live ISO, with the node's config inside
    #[arg(long, value_name = "LIVE.iso", conflicts_with_all = ["layout", "fat"])]
    embed: Option<PathBuf>,
    /// Answers for the distro's installer, which erases install_disk unless that holds a node
    #[arg(long, conflicts_with = "layout")]
    installer: bool,
    /// Make the medium boot, and write this cloud image or baked image; give one for each distro
    #[arg(long, value_name = "[DISTRO=]FILE", requires = "installer", conflicts_with_all = ["embed", "fat"])]
    image: Vec<ImageArg>,
    /// Let the installer erase this installation, whose id it has printed
    #[arg(long, value_name = "NAME=ID", requires = "installer")]
    reinstall: Vec<Reinstall>,
    #[command(flatten)]
    restore: Restore,
    #[command(flatten, next_help_heading = "One machine, without a cluster file")]
    flags: Flags,
}

/// Checked and ready to write.
enum Medium<'a> {
    Volume(Volume, Filesystem),
    Live(&'a LiveIso, Vec<u8>),
}

impl Medium<'_> {
    fn write(&self, path: Option<&Path>) -> Result<()> {
        output::write_with(path, |file: &mut File| match self {
            Self::Volume(volume, filesystem) => volume.write(file, *filesystem),
            Self::Live(iso, area) => iso.copy(area, file),
        })
    }
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = source.project_or_one_machine(&args.flags)?;
    let project = args.restore.add_to(project)?;
    let live = args.embed.as_deref().map(LiveIso::open).transpose()?;
    args.embed.iter().for_each(|path| project.sources.add(path));
    let bundle = bundle::Files::of(&project)?;
    let orders = args.orders(&project)?;
    let chosen = if args.all {
        &project.machines[..]
    } else {
        slice::from_ref(restore::machine(&project, args.node.as_deref())?)
    };
    let deploy = args.deploy(&project, chosen)?;
    let medium = |machine: &Machine| match &deploy {
        Some(deploy) => deploy::medium::volume(&project, machine, deploy, &orders)
            .map(|volume| Medium::Volume(volume, Filesystem::Iso)),
        None => args.medium(&project, machine, &bundle, &orders, live.as_ref()),
    };
    let prepare = |machine: &Machine, target: Option<&Path>| {
        project.sources.protect(target)?;
        medium(machine)
    };
    match args.output.as_deref() {
        Some(folder) if args.all => {
            let ending = if args.fat { "img" } else { "iso" };
            let name = |machine: &Machine| format!("{}.{ending}", machine.name);
            let target = |machine: &Machine| folder.join(name(machine));
            let mut turn = Turn::wait(folder)?;
            let machines = project.machines.par_iter();
            // Prepared twice rather than held in memory: nothing is written unless all can be.
            let check = |machine| {
                let path = target(machine);
                prepare(machine, Some(&path))?;
                // A virtual machine's disk is often NAME.img too.
                ownership::claim(&project, &path, Output::Medium)
            };
            machines
                .clone()
                .find_map_first(|machine| check(machine).err())
                .map_or(Ok(()), Err)?;
            turn.create_folder()?;
            private::in_folder(&project, folder, project.machines.iter().map(name));
            machines.try_for_each(|machine| medium(machine)?.write(Some(&target(machine))))?;
            say_line!(
                "wrote {} images to {}",
                project.machines.len(),
                folder.display()
            );
            say_what_is_stale(&project, folder)?;
        }
        file => {
            let medium = prepare(&chosen[0], file)?;
            private::file(&project, file)?;
            medium.write(file)?;
        }
    }
    if args.installer {
        if deploy.is_some() {
            say_line!(
                "Boot from it once, in a virtual drive or copied to a USB stick. It erases `install_disk` without asking, \
                 unless that holds a cozybake node, and restarts into the node. Then detach it: it holds the node's secrets."
            );
        } else if args.all {
            installer::say_how_to_boot(&project, &project.profiles())?;
        } else {
            installer::say_how_to_boot(&project, &[&chosen[0].profile])?;
        }
        say!(
            "{}",
            login::lock_out_warning(&project, &project.inputs, chosen)
        );
    }
    source::say_what_is_left(&project);
    Ok(())
}

/// The medium of a node that is gone still holds a token. It may also be the user's, so it stays.
fn say_what_is_stale(cluster: &Cluster, folder: &Path) -> Result<()> {
    let names: HashSet<_> = cluster
        .machines
        .iter()
        .map(|machine| OsStr::new(machine.name.as_str()))
        .collect();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let is_medium = path
            .extension()
            .is_some_and(|ending| ending == "iso" || ending == "img");
        if is_medium && path.file_stem().is_some_and(|stem| !names.contains(stem)) {
            say_line!(
                "kept {}, which belongs to no node of this cluster",
                path.display()
            );
        }
    }
    Ok(())
}

impl Args {
    fn deploy(&self, cluster: &Cluster, machines: &[Machine]) -> Result<Option<Deploy>> {
        if self.image.is_empty() {
            return Ok(None);
        }
        for image in &self.image {
            cluster.sources.add(&image.path);
        }
        Deploy::new(cluster, machines, &self.image, Architecture::Amd64).map(Some)
    }

    fn orders<'a>(&self, project: &'a Project) -> Result<Orders<'a>> {
        let orders = Orders::new(project, &self.reinstall)?;
        orders.require_ids()?;
        if self.all {
            return Ok(orders);
        }
        let written = restore::machine(project, self.node.as_deref())?;
        if let Some((other, _)) = orders
            .iter()
            .find(|(machine, _)| machine.name != written.name)
        {
            let message = format!(
                "this medium is for `{}`, and the order for `{}`",
                written.name, other.name
            );
            return Err(bad_input(message, "name the same node in both"));
        }
        Ok(orders)
    }

    fn medium<'a>(
        &self,
        project: &Project,
        machine: &Machine,
        bundle: &bundle::Files,
        orders: &Orders,
        live: Option<&'a LiveIso>,
    ) -> Result<Medium<'a>> {
        let filesystem = if self.fat {
            Filesystem::Fat
        } else {
            Filesystem::Iso
        };
        if self.installer {
            return Ok(match live {
                Some(iso) => Medium::Live(
                    iso,
                    iso.area_with(&installer::embedded(project, machine, orders)?)?,
                ),
                None => Medium::Volume(installer::volume(project, machine, orders)?, filesystem),
            });
        }
        if let Some(iso) = live {
            if bundle.iter().next().is_some() {
                return Err(bad_input(
                    "a live ISO has no room for the bundle",
                    "serve it over HTTP, and set `bundle.url`",
                ));
            }
            return Ok(Medium::Live(
                iso,
                iso.area_with(&media::embedded(project, machine)?)?,
            ));
        }
        let mut volume = media::seed(project, machine, Layout::choose(machine, self.layout)?)?;
        bundle.add_to(&mut volume)?;
        Ok(Medium::Volume(volume, filesystem))
    }
}
