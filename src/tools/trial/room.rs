//! Whether this machine can carry the trial, and what each virtual machine gets of it.

use std::fs::{self, File};
use std::path::Path;
use std::{env, thread};

use anyhow::Result;

use super::Options;
use crate::base::findings::{Findings, Refusal};
use crate::deliver::image::emulator::{Accelerator, Hardware};

/// Cozystack's own figure, which several machines share as long as each keeps the least.
const MEMORY_GIB: u64 = 24;
const LEAST_MEMORY_GIB: u64 = 8;
/// About what Cozystack's images fill of a machine's disk.
const FILLED_GIB: u32 = 25;

/// Reports all that is lacking at once.
pub fn share(options: &Options, machines: usize, folder: &Path) -> Result<Hardware> {
    let count = machines as u64;
    let usual = (MEMORY_GIB / count).max(LEAST_MEMORY_GIB);
    let memory = options.memory.unwrap_or(usual);
    let mut findings = Findings::default();
    let mut refuse = |message: String, hint| findings.error(None, Refusal::new(message, hint));

    if !options.emulate && !has_acceleration() {
        refuse(
            "KVM is not available for x86-64 machines here".into(),
            "turn on virtualisation, and join the group of /dev/kvm; `--emulate` does without, far too slowly for Cozystack",
        );
    }
    if let Some(free) = free_memory_gib()
        && free < memory * count
    {
        refuse(
            format!(
                "the trial needs {} GiB of memory, and {free} are free",
                memory * count
            ),
            "use a larger machine, or give each node less with `--memory`, which Cozystack may not fit",
        );
    }
    let room = rustix::fs::statvfs(folder)?;
    let free = (room.f_bavail * room.f_frsize) >> 30;
    let needed = u64::from(options.disk.min(FILLED_GIB)) * count;
    if free < needed {
        refuse(
            format!(
                "the trial needs {needed} GiB of disk, and {} has {free} free",
                folder.display()
            ),
            "set XDG_CACHE_HOME to a folder with more, or give each node less with `--disk`",
        );
    }
    findings.into_result()?;

    let cores = thread::available_parallelism().map_or(1, |count| count.get());
    Ok(Hardware {
        accelerator: if options.emulate {
            Accelerator::Software
        } else {
            Accelerator::Hardware
        },
        // kubeadm's control plane wants two.
        cpus: (cores / machines).clamp(2, 16),
        memory_mib: memory << 10,
    })
}

fn has_acceleration() -> bool {
    let opens = || File::options().read(true).write(true).open("/dev/kvm");
    env::consts::ARCH == "x86_64" && (cfg!(target_os = "macos") || opens().is_ok())
}

/// Only Linux says.
fn free_memory_gib() -> Option<u64> {
    let text = fs::read_to_string("/proc/meminfo").ok()?;
    let (_, rest) = text.split_once("MemAvailable:")?;
    let kibibytes: u64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes >> 20)
}
