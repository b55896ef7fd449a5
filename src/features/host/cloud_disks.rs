//! The names that clouds give to data disks, and the parts that find such a disk on the machine.

use crate::base::yaml::Report;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::features::draft::Draft;

/// What AWS recommends for volumes: /dev/sdf and on.
const AWS_LETTERS: &str = "fghijklmnopqrstuvwxyz";
const OCI_FOLDER: &str = "/dev/oracleoci/";
const OCI_BOOT_UNIT: usize = 1;
const OCI_LAST_UNIT: usize = 33;

/// Which of a machine's volumes on AWS this name means, from 0.
pub fn aws_slot(disk: &str) -> Option<usize> {
    AWS_LETTERS.find(aws_letter(disk)?)
}

/// The name that the volume in this slot is attached as.
pub fn aws_device(slot: usize) -> String {
    format!("/dev/sd{}", &AWS_LETTERS[slot..=slot])
}

fn aws_letter(disk: &str) -> Option<char> {
    let letter = disk.strip_prefix("/dev/sd");
    letter.or(disk.strip_prefix("/dev/xvd"))?.parse().ok()
}

/// The SCSI unit behind a name of OCI's: `oraclevda` is 1, and `oraclevdaa` follows `oraclevdz`.
pub fn oci_unit(disk: &str) -> Option<usize> {
    let number = |letter: u8| usize::from(letter - b'a') + 1;
    let letters = disk.strip_prefix(OCI_FOLDER)?.strip_prefix("oraclevd")?;
    let unit = match *letters.as_bytes() {
        [letter @ b'a'..=b'z'] => number(letter),
        [b'a', letter @ b'a'..=b'z'] => 26 + number(letter),
        _ => return None,
    };
    Some(unit).filter(|unit| *unit <= OCI_LAST_UNIT)
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let provider = cluster.config.provider;
    for machine in &cluster.machines {
        if provider == Provider::Aws {
            check_aws_slots(machine, report);
        }
        for (index, disk) in machine.data_disks.iter().enumerate() {
            let at = format!("{}.data_disks.{index}", machine.at);
            if disk.starts_with(OCI_FOLDER) {
                check_oci_name(provider, disk, &at, report);
            } else if let Some((why, better)) = doubt_about(provider, disk) {
                report.warn(
                    at,
                    format!("{disk} may be another disk, or none: {why}"),
                    format!("write {better} for a machine's first volume, and so on"),
                );
            }
        }
    }
}

fn check_aws_slots(machine: &Machine, report: &mut Report) {
    let at = format!("{}.data_disks", machine.at);
    if machine.data_disks.len() > AWS_LETTERS.len() {
        let message = format!("AWS has names for {} volumes", AWS_LETTERS.len());
        return report.error(at, message, "use fewer and larger ones");
    }
    for (index, disk) in machine.data_disks.iter().enumerate() {
        let Some(letter) = aws_letter(disk) else {
            continue;
        };
        let mut earlier = machine.data_disks[..index].iter();
        if let Some(twin) =
            earlier.find(|other| *other != disk && aws_letter(other) == Some(letter))
        {
            let message = format!("{twin} and {disk} are the same volume");
            report.error(format!("{at}.{index}"), message, "keep one");
        }
    }
}

fn check_oci_name(provider: Provider, disk: &str, at: &str, report: &mut Report) {
    if provider.is_public_cloud() && provider != Provider::Oci {
        let hint = format!("use the disk's name on `{provider}`; see docs/clouds.md");
        return report.error(at, format!("{disk} exists only on OCI"), hint);
    }
    let message = match oci_unit(disk) {
        None => format!("OCI has no device {disk}"),
        Some(OCI_BOOT_UNIT) => format!("{disk} is the boot volume"),
        Some(_) => return,
    };
    let hint = "use a name from /dev/oracleoci/oraclevdb to oraclevdag";
    report.error(at, message, hint);
}

/// Why the name may not lead to a new volume, and the name that does.
fn doubt_about(provider: Provider, disk: &str) -> Option<(&'static str, &'static str)> {
    let better = match provider {
        Provider::Aws if aws_slot(disk).is_none() => "/dev/sdf",
        Provider::Oci => "/dev/oracleoci/oraclevdb",
        Provider::Openstack if disk.starts_with("/dev/disk/by-id/") => "/dev/vdb",
        _ => return None,
    };
    if disk.starts_with("/dev/disk/by-id/") {
        Some(("the ID of a volume is not known before it is made", better))
    } else {
        Some(("this cloud gives such names in no fixed order", better))
    }
}

pub fn add(draft: &mut Draft) {
    let disks = &draft.machine.data_disks;
    if disks.iter().any(|disk| disk.contains("nvme")) {
        draft.scripts.push("instance-storage");
    }
    if has_ebs_names(draft) {
        draft.scripts.push("disks-aws");
    }
    if disks.iter().any(|disk| oci_unit(disk).is_some()) {
        draft.scripts.push("disks-oci");
        let units = disks.iter().map(|disk| oci_unit(disk).unwrap_or(0));
        draft.env.extend("OCI_UNITS", units);
    }
}

/// Apart from `add`, as a baked image gets them too.
pub fn add_packages(draft: &mut Draft) {
    // Flatcar takes no packages, and has this one.
    if has_ebs_names(draft) && !draft.machine.profile.packages.is_empty() {
        draft.env.add("PACKAGES", "nvme-cli");
    }
}

fn has_ebs_names(draft: &Draft) -> bool {
    let mut disks = draft.machine.data_disks.iter();
    draft.cluster.config.provider == Provider::Aws && disks.any(|disk| aws_letter(disk).is_some())
}
