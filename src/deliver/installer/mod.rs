//! Answers for operating system installers. Each erases one named disk, unless that holds a node,
//! and leaves the node's own files for first boot.

mod answers;
mod order;

use anyhow::Result;

use super::media::{Volume, live};
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::catalog::installers::{Entry, Kind};
use crate::catalog::profile::Profile;
use crate::cluster::{Cluster, Machine};
use crate::config::install_disk::InstallDisk;
use crate::config::installers::InstallerSettings;
use crate::features::host::proxy;
use crate::features::installers;
use crate::pipeline::Project;

pub use answers::{Answers, Delivery, disk_context, seed};
pub use order::{InstallationId, Orders, Reinstall};

/// What an installer tells `serve`, as the last part of a URL. The first three come with `=ID`.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Installed,
    HoldsNode,
    /// The guard cannot tell whether the disk holds a node.
    HoldsUnknown,
    DiskUnchecked,
    DiskMissing,
    DiskAmbiguous,
    /// So the disk that fits a description may be that one.
    DataDiskMissing,
    DiskIsPartition,
    DiskInUse,
    DiskHoldsData,
}

/// What answers call the disk. For a description, that is a link which the disk script makes.
fn device_of(disk: &InstallDisk) -> &str {
    disk.name().map_or("/dev/cozybake-disk", |name| name)
}

/// One distro's installer, as this cluster has set it up.
pub struct Installer {
    pub entry: Entry,
    pub settings: InstallerSettings,
}

impl Installer {
    pub fn new(cluster: &Cluster, profile: &Profile, architecture: Architecture) -> Result<Self> {
        let mut entry =
            Entry::of(profile, architecture).map_err(|none| bad_input(none.message, none.hint))?;
        let settings = installers::of(cluster, profile);
        if let Some(own) = &settings.source {
            (entry.source, entry.source_for_machines) = (Some(own.to_string()), None);
        }
        Ok(Self { entry, settings })
    }

    /// Where machines get what they install.
    fn source(&self) -> Option<&str> {
        self.entry
            .source_for_machines
            .as_deref()
            .or(self.entry.source.as_deref())
    }

    /// The user's own source is taken to be near. Ubuntu's packages never come from the source.
    fn proxy(&self, cluster: &Cluster) -> Option<String> {
        if self.settings.source.is_some() && self.entry.kind != Kind::Autoinstall {
            return None;
        }
        let variables = proxy::variables(cluster.config.proxy.as_ref()?, cluster);
        let key = if matches!(self.entry.kind, Kind::Kickstart | Kind::Flatcar) {
            "https_proxy"
        } else {
            "http_proxy"
        };
        variables
            .into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map(|(_, url)| url)
    }

    /// For a network boot. `answers` is the URL of the folder with them, and `image` that of the
    /// live system.
    pub fn kernel_args(&self, machine: &Machine, answers: &str, image: &str) -> Vec<String> {
        let (source, disk) = (
            self.source().unwrap_or_default(),
            machine.install_disk.as_ref().map_or("", device_of),
        );
        let mac = machine.mac.as_ref().map_or("", |mac| mac);
        let interface = format!("BOOTIF=01-{}", mac.replace(':', "-"));
        let ours = match self.entry.kind {
            Kind::Kickstart => format!("inst.ks={answers}/ks.cfg ip=dhcp {interface}"),
            // Without `cloud-config-url`, cloud-init would download the ISO once more.
            Kind::Autoinstall => format!(
                "autoinstall ds=nocloud-net;s={answers}/ url={image} cloud-config-url=/dev/null ip=dhcp {interface} ---"
            ),
            Kind::Preseed => {
                format!("auto=true priority=critical url={answers}/preseed.cfg {interface} ---")
            }
            Kind::Autoyast => {
                format!("autoyast={answers}/autoinst.xml install={source} ifcfg={mac}=dhcp")
            }
            Kind::Flatcar => format!("flatcar.first_boot=1 ignition.config.url={answers}/live.ign"),
            Kind::Coreos => format!(
                "coreos.live.rootfs_url={image} coreos.inst.install_dev={disk} coreos.inst.ignition_url={answers}/config.ign \
                 ignition.firstboot ignition.platform.id=metal ignition.config.url={answers}/live.ign"
            ),
        };
        let theirs = self
            .settings
            .kernel_args
            .iter()
            .map(|argument| argument.as_str());
        ours.split_whitespace()
            .chain(theirs)
            .map(String::from)
            .collect()
    }
}

pub fn refuse_bundle_on_medium(project: &Project) -> Result<()> {
    if project
        .config
        .bundle
        .as_ref()
        .is_some_and(|bundle| bundle.path.is_some() && bundle.url.is_none())
    {
        let message = "the medium is detached before the node would read the bundle from it";
        return Err(project
            .document
            .refuse(
                "bundle.path",
                message,
                "serve it over HTTP, and set `bundle.url`",
            )
            .into());
    }
    Ok(())
}

/// The architecture shows only in the source's URL, which a medium leaves to the vendor's ISO where
/// it can.
fn on_medium(project: &Project, machine: &Machine, orders: &Orders) -> Result<(Kind, Answers)> {
    refuse_bundle_on_medium(project)?;
    let installer = Installer::new(project, &machine.profile, Architecture::Amd64)?;
    Ok((
        installer.entry.kind,
        Answers::new(
            project,
            machine,
            &installer,
            Delivery::Medium,
            orders.of(machine),
        )?,
    ))
}

/// The answers on the volume that the installer looks for.
pub fn volume(project: &Project, machine: &Machine, orders: &Orders) -> Result<Volume> {
    let (kind, answers) = on_medium(project, machine, orders)?;
    let refuse = |hint| {
        Err(bad_input(
            format!("the installer of {} reads no volume", machine.profile.title),
            hint,
        ))
    };
    let mut volume = match kind {
        Kind::Flatcar => return refuse("use `cozybake serve`"),
        Kind::Coreos => return refuse("add `--embed LIVE.iso`, or use `cozybake serve`"),
        Kind::Autoinstall => Volume::new("cidata"),
        Kind::Kickstart | Kind::Preseed | Kind::Autoyast => Volume::new("OEMDRV"),
    };
    answers
        .0
        .into_iter()
        .try_for_each(|(name, bytes)| volume.add(name, bytes))?;
    Ok(volume)
}

/// What makes a Fedora CoreOS live ISO install the node.
pub fn embedded(project: &Project, machine: &Machine, orders: &Orders) -> Result<live::Members> {
    match on_medium(project, machine, orders)? {
        (Kind::Coreos, answers) => Ok(answers
            .0
            .into_iter()
            .flat_map(|(_, live)| live::members(machine, live))
            .collect()),
        _ => Err(bad_input(
            format!("`{}` does not run Fedora CoreOS", machine.name),
            "leave out `--embed`",
        )),
    }
}

/// What is left to do with the media for these distros.
pub fn say_how_to_boot(cluster: &Cluster, profiles: &[&Profile]) -> Result<()> {
    for profile in profiles {
        let Installer { entry, settings } = Installer::new(cluster, profile, Architecture::Amd64)?;
        let (boot, needed) = match entry.kind {
            Kind::Kickstart if settings.source.is_none() => {
                ("the vendor's DVD ISO, with this one attached", "")
            }
            Kind::Autoinstall => ("the live server ISO, with this one attached", "autoinstall"),
            Kind::Preseed => (
                "the netinst ISO, with this one attached",
                r#"priority=critical locale=en_US preseed/early_command="mount -rt vfat,iso9660 /dev/disk/by-label/OEMDRV /mnt; sh /mnt/setup""#,
            ),
            Kind::Autoyast => (
                "the vendor's full ISO, with this one attached",
                "autoyast=label://OEMDRV/autoinst.xml",
            ),
            Kind::Kickstart => ("any of the vendor's ISOs, with this one attached", ""),
            Kind::Flatcar | Kind::Coreos => ("this ISO", ""),
        };
        let arguments: Vec<_> = settings
            .kernel_args
            .iter()
            .map(|argument| argument.as_str())
            .collect();
        say_line!("{}: boot {boot}.", profile.title);
        match format!("{needed} {}", arguments.join(" ")).trim() {
            "" => say_line!("  It needs no kernel argument."),
            arguments => {
                say_line!("  In the boot menu, add to the kernel's arguments: {arguments}")
            }
        }
    }
    say_line!(
        "The installer erases `install_disk` without asking, unless it holds a cozybake node, then powers off. \
         Detach the media before you power on."
    );
    Ok(())
}
