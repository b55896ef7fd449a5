//! The deploy system, an image and a seed on one ISO, which also boots when it is copied to a stick.
//! BIOS starts ISOLINUX, and UEFI starts Debian's signed shim and GRUB.

use std::fs;
use std::io::{Read, Seek};

use anyhow::Result;
use serde_json::json;

use super::{Deploy, FOLDER, Job, OVERLAY, System};
use crate::base::assets;
use crate::base::findings::bad_input;
use crate::cluster::Machine;
use crate::deliver::installer::{self, Delivery, Orders};
use crate::deliver::media::{Boot, Filesystem, Volume};
use crate::pipeline::Project;

pub(super) const LABEL: &str = "COZYBAKE";
const BIOS_LOADER: &str = "isolinux/isolinux.bin";

/// By which the deploy system tells its own medium from another machine's.
pub(super) fn title(machine: &Machine) -> String {
    format!("cozybake installs {}", machine.name)
}

pub fn volume(
    project: &Project,
    machine: &Machine,
    deploy: &Deploy,
    orders: &Orders,
) -> Result<Volume> {
    installer::refuse_bundle_on_medium(project)?;
    let image = deploy.image_for(machine)?.ok_or_else(|| {
        let title = &machine.profile.title;
        bad_input(
            format!(
                "`{}` runs {title}, which `--image` does not install",
                machine.name
            ),
            "name another node with `--node`, or leave out `--image`",
        )
    })?;
    let job = Job {
        image,
        delivery: Delivery::Medium,
        urls: None,
        replaces: orders.of(machine),
    };
    let (system, mut volume) = (&deploy.system, Volume::new(LABEL));
    for (name, bytes) in job.files(project, machine)?.0 {
        volume.add(name, bytes)?;
    }
    let system_files = ["kernel", "initrd"].map(|name| (name, system.file(name)));
    for (name, path) in system_files.into_iter().chain(image.files()) {
        volume.add_file(&format!("{FOLDER}/{name}"), &path)?;
    }
    // GRUB looks for this file.
    volume.add(".disk/info", title(machine))?;
    let context = json!({
        "title": title(machine),
        "folder": FOLDER,
        "overlay": OVERLAY,
        "args": system.kernel_args(project),
    });
    for (folder, name) in [("boot/grub", "grub.cfg"), ("isolinux", "isolinux.cfg")] {
        let text = assets::template(&format!("deploy/{name}.j2"), &context)?;
        volume.add(&format!("{folder}/{name}"), text)?;
    }
    volume.add(BIOS_LOADER, fs::read(system.file("isolinux.bin"))?)?;
    volume.add_file("isolinux/ldlinux.c32", &system.file("ldlinux.c32"))?;
    volume.boot = Some(Boot {
        bios_loader: BIOS_LOADER,
        mbr_code: fs::read(system.file("isohdpfx.bin"))?,
        esp: efi_partition(system)?,
    });
    Ok(volume)
}

fn efi_partition(system: &System) -> Result<Vec<u8>> {
    let mut volume = Volume::new("EFI");
    volume.add_file("EFI/BOOT/BOOTX64.EFI", &system.file("shim.efi"))?;
    volume.add_file("EFI/BOOT/GRUBX64.EFI", &system.file("grub-medium.efi"))?;
    let (mut file, mut bytes) = (tempfile::tempfile()?, Vec::new());
    volume.write(&file, Filesystem::Fat)?;
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
