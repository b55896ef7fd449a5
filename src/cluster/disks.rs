//! The disks that a machine names, as far as their names tell.

use std::collections::HashSet;

use super::Machine;
use crate::base::yaml::Report;

pub(super) fn check(machine: &Machine, report: &mut Report) {
    let install = machine.install_disk.as_ref();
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
        } else if install.is_none() && disk.is_first_of_a_guest() {
            let message =
                format!("{disk} is usually the system's own disk, which the node would refuse");
            report.warn(at, message, own_disk);
        }
    }
}
