//! The disks that a machine names, as far as their names tell.

use std::collections::HashSet;

use super::Machine;
use crate::base::yaml::Report;
use crate::config::install_disk::{Description, InstallDisk, Wwn};

pub(super) fn check(machine: &Machine, report: &mut Report) {
    let chosen = machine.install_disk.as_ref();
    if let Some(description) = chosen.and_then(InstallDisk::description) {
        check_description(machine, description, report);
    }
    let install = chosen.and_then(InstallDisk::name);
    if let Some(disk) = install.filter(|disk| disk.is_partition() || disk.is_no_disk()) {
        report.error(
            format!("{}.install_disk", machine.at),
            format!("the installer needs a whole disk, and {disk} is none"),
            "name the disk, all of which is erased",
        );
    }
    let all: HashSet<_> = machine
        .data_disks
        .iter()
        .chain(install)
        .map(|disk| disk.as_str())
        .collect();
    let mut earlier = HashSet::new();
    for (index, disk) in machine.data_disks.iter().enumerate() {
        let at = format!("{}.data_disks.{index}", machine.at);
        let own_disk = "give the pool a disk of its own";
        if !earlier.insert(disk) {
            report.error(at, format!("{disk} is listed twice"), "keep one");
        } else if install == Some(disk) {
            report.error(at, format!("{disk} is also the `install_disk`"), own_disk);
        } else if let Some(whole) = disk.wholes().into_iter().find(|whole| all.contains(whole)) {
            let message = format!("{disk} is a partition of {whole}, which is used as a whole");
            report.error(at, message, own_disk);
        } else if disk.is_no_disk() || disk.is_named_after_contents() {
            let hint = "name a blank disk, best by its name in /dev/disk/by-id";
            report.error(at, format!("{disk} cannot hold a pool"), hint);
        } else if chosen.is_none() && disk.is_first_of_a_guest() {
            let message =
                format!("{disk} is usually the system's own disk, which the node would refuse");
            report.warn(at, message, own_disk);
        }
    }
}

fn check_description(machine: &Machine, description: &Description, report: &mut Report) {
    let at = format!("{}.install_disk", machine.at);
    // A key whose value was refused is missing now.
    if description.terms().is_empty() && !report.findings.has_errors() {
        let hint = "give `min_size`, `max_size`, `model`, `serial` or `wwn`";
        report.error(&at, "this says nothing of the disk to erase", hint);
    }
    if let (Some(min), Some(max)) = (&description.min_size, &description.max_size)
        && min.bytes() > max.bytes()
    {
        let message = format!("no disk has at least {min} and at most {max}");
        report.error(format!("{at}.min_size"), message, "swap the two");
    }
    for (index, disk) in machine.data_disks.iter().enumerate() {
        let mut names = disk.wholes().into_iter().chain([disk.as_str()]);
        if names.any(|path| is_named_by(path, description)) {
            report.error(
                format!("{}.data_disks.{index}", machine.at),
                format!("{disk} is also the `install_disk`"),
                "give the pool a disk of its own",
            );
        }
    }
}

/// A name in /dev/disk/by-id may hold the disk's WWN.
fn is_named_by(path: &str, description: &Description) -> bool {
    let name = path.strip_prefix("/dev/disk/by-id/");
    let wwn = name.and_then(|name| name.parse::<Wwn>().ok());
    wwn.is_some() && wwn == description.wwn
}
