//! DHCP and TFTP are dnsmasq's job. This writes its configuration.

use std::net::Ipv4Addr;
use std::path::{self, Path};

use anyhow::Result;
use serde_json::json;

use super::BootTree;
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::values::Cidr;
use crate::base::{assets, output, shell};
use crate::cluster::Cluster;
use crate::config::companions::Companion;
use crate::deliver::ownership::{self, Output, Owner};

/// How its first line starts, in every version.
const HEADER: &str = "# Proxy DHCP for cozybake:";

pub fn check_file(cluster: &Cluster) -> Result<()> {
    let path = cluster.companion(Companion::Dnsmasq);
    if ownership::owner(&path, Output::Headed(HEADER)) == Owner::User {
        let message = format!(
            "{} is in the way, and cozybake did not write it",
            path.display()
        );
        return Err(bad_input(message, "give it another name"));
    }
    Ok(())
}

fn own_address(tree: &BootTree) -> Result<Option<Ipv4Addr>> {
    let url = url::Url::parse(&tree.url)?;
    Ok(url.host_str().and_then(|host| host.parse().ok()))
}

pub struct Config {
    text: String,
    missing: Vec<&'static str>,
}

impl Config {
    /// `ipxe` is the folder that holds iPXE's boot programs. The deploy system brings its own.
    pub fn new(tree: &BootTree, ipxe: &Path, architecture: Architecture) -> Result<Self> {
        let loaders: &[_] = match architecture {
            Architecture::Amd64 if tree.deploy.is_some() => &[
                ("x86PC", "undionly.kpxe"),
                ("X86-64_EFI", "shim.efi"),
                ("BC_EFI", "shim.efi"),
            ],
            Architecture::Arm64 if tree.deploy.is_some() => &[("ARM64_EFI", "shim.efi")],
            // Firmware calls 64-bit x86 by either of the last two numbers.
            // ipxe.efi brings drivers of its own, and can hang when it hands an installed machine
            // back to the firmware.
            Architecture::Amd64 => &[
                ("x86PC", "undionly.kpxe"),
                ("X86-64_EFI", "snponly.efi"),
                ("BC_EFI", "snponly.efi"),
            ],
            Architecture::Arm64 => &[("ARM64_EFI", "ipxe-arm64.efi")],
        };
        let folder = match &tree.deploy {
            Some(deploy) => {
                let grub_config = tree.common_script("grub.cfg")?;
                deploy.system.tftp_folder(&tree.url, &grub_config)?
            }
            None => path::absolute(ipxe)?,
        };
        if folder
            .to_str()
            .is_none_or(|path| path.contains(|c: char| c.is_control() || ",#\"\\".contains(c)))
        {
            return Err(bad_input(
                format!("dnsmasq would misread the path {}", folder.display()),
                "give `--ipxe`, or XDG_CACHE_HOME for the deploy system, a folder with a plainer name",
            ));
        }
        // dnsmasq answers on each of its networks that holds one of these.
        let own = own_address(tree)?;
        let mut addresses: Vec<_> = tree
            .project
            .node_cidrs
            .iter()
            .map(|range| range.network())
            .collect();
        if let Some(own) = own.filter(|own| {
            !tree
                .project
                .node_cidrs
                .iter()
                .any(|range| range.contains(own))
        }) {
            addresses.push(own);
        }
        let context =
            json!({"url": tree.url, "addresses": addresses, "folder": folder, "loaders": loaders});
        let mut missing: Vec<_> = loaders
            .iter()
            .map(|(_, file)| *file)
            .filter(|file| !folder.join(file).exists())
            .collect();
        missing.dedup();
        Ok(Self {
            text: assets::template("netboot/dnsmasq.conf.j2", context)?,
            missing,
        })
    }

    /// For a cluster file that has changed, while dnsmasq may be running.
    pub fn update(&self, tree: &BootTree, before: &BootTree) -> Result<()> {
        let own = own_address(tree)?;
        let is_served = |range: &Cidr| {
            own.is_some_and(|own| range.contains(&own)) || before.project.node_cidrs.contains(range)
        };
        if tree.project.node_cidrs.iter().all(is_served) {
            return Ok(());
        }
        check_file(&tree.project)?;
        say_line!("The nodes are in a new network. If they boot there, start dnsmasq again.");
        self.write(tree)
    }

    /// Beside the cluster file, and says how to use it.
    pub fn write(&self, tree: &BootTree) -> Result<()> {
        let path = path::absolute(tree.project.companion(Companion::Dnsmasq))?;
        output::replace(&path, self.text.as_bytes())?;
        let path = shell::quote(&path.to_string_lossy());
        say_line!(
            "For DHCP and TFTP, run this on the machines' network:\n  sudo dnsmasq --no-daemon --conf-file={path}"
        );
        if !self.missing.is_empty() {
            let hint =
                "install Debian's or Ubuntu's package `ipxe`, or name their folder with `--ipxe`";
            say_line!(
                "warning: dnsmasq will not find {}\n  hint: {hint}",
                self.missing.join(" and ")
            );
        }
        Ok(())
    }
}
