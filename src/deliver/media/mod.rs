//! Seed media: volumes that carry a node's files to a system that is already on its disk.

pub mod live;
pub mod read;
mod volume;

use anyhow::Result;
use serde_json::json;

use crate::base::findings::bad_input;
use crate::catalog::profile::Medium;
use crate::cluster::Machine;
use crate::pipeline::{self, Project, Route, seed_files};
use crate::plan::ignition_syntax::to_json;

pub use volume::{Boot, Filesystem, Volume};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Layout {
    /// cloud-init's own, labelled `cidata`
    Nocloud,
    /// For OpenStack and Ironic, labelled `config-2`
    ConfigDrive,
    /// For MicroOS, labelled `ignition`
    Ignition,
}

impl Layout {
    /// What is asked for, or else the distro's usual one; an error if the distro would not read it.
    pub fn choose(machine: &Machine, asked: Option<Self>) -> Result<Self> {
        let profile = &machine.profile;
        let hint = match (&profile.ignition, asked) {
            (None, Some(Self::Ignition)) => "leave out `--layout`",
            (None, _) => return Ok(asked.unwrap_or(Self::Nocloud)),
            // There it is Ignition's OpenStack provider that reads the drive.
            (Some(_), Some(Self::ConfigDrive)) => return Ok(Self::ConfigDrive),
            (Some(ignition), _) => match (ignition.medium, asked) {
                (Some(Medium::Volume), Some(Self::Nocloud)) => {
                    "leave out `--layout` to get the `ignition` volume"
                }
                (Some(Medium::Volume), _) => return Ok(Self::Ignition),
                (Some(Medium::LiveIso), _) => {
                    "use `--embed LIVE.iso`, `--layout config-drive` with its OpenStack image, or `cozybake serve`"
                }
                (None, _) => {
                    "use `cozybake serve`, `--layout config-drive` with its OpenStack image, \
                     or give what `cozybake render` writes to the hypervisor or to `flatcar-install -i`"
                }
            },
        };
        Err(bad_input(
            format!(
                "`{}` runs {}, which reads no such seed volume",
                machine.name, profile.title
            ),
            hint,
        ))
    }
}

pub fn seed(project: &Project, machine: &Machine, layout: Layout) -> Result<Volume> {
    let rendered = pipeline::node_files(project, machine, Route::Medium)?;
    let (label, main) = match layout {
        Layout::Nocloud => ("cidata", "user-data"),
        Layout::ConfigDrive => ("config-2", "openstack/latest/user_data"),
        Layout::Ignition => ("ignition", "ignition/config.ign"),
    };
    let mut volume = Volume::new(label);
    match layout {
        Layout::Nocloud if rendered.seed_files.is_empty() => {
            volume.add("meta-data", seed_files::meta_data(project, machine))?
        }
        Layout::Nocloud => rendered
            .seed_files
            .into_iter()
            .try_for_each(|(name, bytes)| volume.add(name, bytes))?,
        Layout::ConfigDrive => {
            let name = machine.host_name();
            let identity = json!({"uuid": seed_files::instance_id(project, machine), "name": name, "hostname": name});
            volume.add("openstack/latest/meta_data.json", to_json(&identity))?;
            if let Some(network) = &machine.static_network
                && !rendered.seed_files.is_empty()
            {
                volume.add(
                    "openstack/latest/network_data.json",
                    network.network_data()?,
                )?;
            }
        }
        Layout::Ignition => {}
    }
    volume.add(main, rendered.main.1)?;
    Ok(volume)
}

/// What goes into a live ISO.
pub fn embedded(project: &Project, machine: &Machine) -> Result<live::Members> {
    let profile = &machine.profile;
    if profile
        .ignition
        .as_ref()
        .and_then(|ignition| ignition.medium)
        != Some(Medium::LiveIso)
    {
        let message = format!(
            "`{}` runs {}, and `--embed` is for Fedora CoreOS",
            machine.name, profile.title
        );
        return Err(bad_input(
            message,
            "leave out `--embed`, or name a node that runs it with `--node`",
        ));
    }
    Ok(live::members(
        machine,
        pipeline::node_files(project, machine, Route::Medium)?
            .main
            .1,
    ))
}
