//! A disk that the user names.

use crate::base::findings::Refusal;
use crate::base::values::{is_plain_path, is_word, not_a};

checked!(
    /// A path under /dev, or a name in /dev/disk/by-id.
    Disk(String) = parse_disk
);

fn parse_disk(text: &str) -> Result<String, Refusal> {
    let path = if text.starts_with('/') {
        text.to_owned()
    } else {
        format!("/dev/disk/by-id/{text}")
    };
    let is_named = text.starts_with("/dev/") || text.contains('-');
    if is_named
        && path.starts_with("/dev/")
        && is_plain_path(&path)
        && is_word(&path, 255, "/-_.:+")
    {
        return Ok(path);
    }
    Err(not_a(
        "a disk",
        text,
        "give a path such as /dev/sdb, or better a name from /dev/disk/by-id",
    ))
}

fn without_number(name: &str) -> Option<&str> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() < name.len() {
        Some(stem)
    } else {
        None
    }
}

/// Whether it is one of these beginnings, followed by letters.
fn is_lettered(path: &str, beginnings: &[&str]) -> bool {
    let mut rests = beginnings
        .iter()
        .filter_map(|start| path.strip_prefix(start));
    rests.any(|rest| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_lowercase()))
}

impl Disk {
    /// The paths of which this one would name a partition.
    pub fn wholes(&self) -> Vec<&str> {
        let Some(stem) = without_number(self) else {
            return Vec::new();
        };
        if let Some(whole) = stem.strip_suffix("-part") {
            return vec![whole];
        }
        if self.starts_with("/dev/disk/") {
            return Vec::new();
        }
        let before_p = stem.strip_suffix('p');
        // multipath puts a `p` before the number or not, as the distro has it.
        if is_lettered(stem, &["/dev/mapper/mpath"]) {
            return before_p.into_iter().chain([stem]).collect();
        }
        let lettered = [
            "/dev/sd",
            "/dev/vd",
            "/dev/xvd",
            "/dev/hd",
            "/dev/dasd",
            "/dev/oracleoci/oraclevd",
        ];
        if is_lettered(stem, &lettered) {
            return vec![stem];
        }
        before_p
            .filter(|whole| without_number(whole).is_some())
            .into_iter()
            .collect()
    }

    pub fn is_partition(&self) -> bool {
        !self.wholes().is_empty() || self.starts_with("/dev/disk/by-part")
    }

    /// A folder, an optical drive, an NVMe controller, or another device that stores no blocks.
    pub fn is_no_disk(&self) -> bool {
        let name = &self["/dev/".len()..];
        let is_folder = name
            .strip_prefix("disk/")
            .is_some_and(|rest| !rest.contains('/'));
        is_folder
            || ["disk", "mapper", "null", "zero", "cdrom"].contains(&name)
            || matches!(without_number(name), Some("sr" | "sg" | "nvme"))
    }

    /// Such a name exists only while the disk holds a file system.
    pub fn is_named_after_contents(&self) -> bool {
        self.starts_with("/dev/disk/by-uuid/") || self.starts_with("/dev/disk/by-label/")
    }

    pub fn is_first_of_a_guest(&self) -> bool {
        ["/dev/vda", "/dev/xvda", "/dev/oracleoci/oraclevda"].contains(&self.as_str())
    }
}
