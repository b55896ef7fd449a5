//! Values of `tuning` that suit no machine, or hardly any. The node compares the rest with what it
//! has.

use super::{Cluster, Machine};
use crate::base::yaml::Report;

/// The most that the distros' kernels are built for.
const MAX_CPUS: u16 = 8192;
const UNUSUAL_CPUS: u16 = 768;
const MAX_MEBIBYTES: u64 = 64 << 20;
const UNUSUAL_MEBIBYTES: u64 = 1 << 20;
const LEAST_MEBIBYTES: u64 = 64;
const HOUR: u32 = 3600;

pub(super) fn check(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    let tuning = &machine.tuning;
    let at = |key: &str| cluster.origin_of(machine, &format!("tuning.{key}"));
    let hint = "give the numbers of CPUs as `lscpu` lists them, such as `0-1`";
    match tuning.reserved_cpus.as_ref().map(|cpus| cpus.highest()) {
        Some(cpu @ MAX_CPUS..) => {
            report.error(at("reserved_cpus"), format!("Linux has no CPU {cpu}"), hint)
        }
        Some(cpu @ UNUSUAL_CPUS..) => {
            let message = format!("hardly a machine has CPU number {cpu}");
            report.warn(at("reserved_cpus"), message, hint);
        }
        _ => {}
    }

    let reserved = tuning
        .reserved_memory
        .as_ref()
        .map(|bytes| bytes.mebibytes());
    let amounts = [
        ("reserved_memory", reserved),
        (
            "hugepages_2mi",
            tuning.hugepages_2mi.map(|pages| u64::from(pages) * 2),
        ),
        (
            "hugepages_1gi",
            tuning.hugepages_1gi.map(|pages| u64::from(pages) << 10),
        ),
    ];
    for (key, mebibytes) in amounts {
        let hint = "check the unit; huge pages are given as a count";
        let taken = |mebibytes: u64| format!("`{key}` takes {} GiB", mebibytes >> 10);
        match mebibytes {
            Some(size @ MAX_MEBIBYTES..) => {
                report.error(
                    at(key),
                    format!("{}, more than a machine has", taken(size)),
                    hint,
                );
            }
            Some(size @ UNUSUAL_MEBIBYTES..) => {
                report.warn(
                    at(key),
                    format!("{}, more than most machines have", taken(size)),
                    hint,
                );
            }
            _ => {}
        }
    }
    if let Some(size @ ..LEAST_MEBIBYTES) = reserved {
        let message = format!("{size} MiB is next to nothing for the system");
        report.warn(at("reserved_memory"), message, "check the unit");
    }
    if let Some(seconds) = tuning
        .shutdown_grace
        .filter(|seconds| seconds.get() >= 2 * HOUR)
    {
        let message = format!("a shutdown could take {} hours", seconds.get() / HOUR);
        report.warn(at("shutdown_grace"), message, "give the time in seconds");
    }
}
