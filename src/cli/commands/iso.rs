use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::slice;

use anyhow::Result;
use rayon::prelude::*;

use crate::base::findings::bad_input;
use crate::base::output;
use crate::cli::source::{self, Flags, Source};
use crate::cluster::{Cluster, Machine};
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
    after_help = "Examples:\n  cozybake iso --distro debian12 -o seed.iso\n  cozybake iso --all -o seeds"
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
    /// Let the installer erase this installation, whose id it has printed
    #[arg(long, value_name = "NAME=ID", requires = "installer")]
    reinstall: Vec<Reinstall>,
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
    let live = args.embed.as_deref().map(LiveIso::open).transpose()?;
    args.embed.iter().for_each(|path| project.sources.add(path));
    let bundle = bundle::Files::of(&project)?;
    let orders = args.orders(&project)?;
    let prepare = |machine: &Machine, target: Option<&Path>| {
        project.sources.protect(target)?;
        args.medium(&project, machine, &bundle, &orders, live.as_ref())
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
            machines.try_for_each(|machine| {
                args.medium(&project, machine, &bundle, &orders, live.as_ref())?
                    .write(Some(&target(machine)))
            })?;
            say_line!(
                "wrote {} images to {}",
                project.machines.len(),
                folder.display()
            );
            say_what_is_stale(&project, folder)?;
        }
        file => {
            let medium = prepare(project.machine(args.node.as_deref())?, file)?;
            private::file(&project, file)?;
            medium.write(file)?;
        }
    }
    if args.installer {
        let (machines, profiles) = if args.all {
            (&project.machines[..], project.profiles())
        } else {
            let machine = project.machine(args.node.as_deref())?;
            (slice::from_ref(machine), vec![&*machine.profile])
        };
        installer::say_how_to_boot(&project, &profiles)?;
        say!(
            "{}",
            login::lock_out_warning(&project, &project.inputs, machines)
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
    fn orders<'a>(&self, cluster: &'a Cluster) -> Result<Orders<'a>> {
        let orders = Orders::new(cluster, &self.reinstall)?;
        orders.require_ids()?;
        if self.all {
            return Ok(orders);
        }
        let written = cluster.machine(self.node.as_deref())?;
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
        for (name, path) in bundle.iter() {
            volume.add_file(&format!("bundle/{name}"), path)?;
        }
        Ok(Medium::Volume(volume, filesystem))
    }
}
