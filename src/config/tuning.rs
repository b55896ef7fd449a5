//! The section `tuning`: for nodes that run virtual machines or latency-bound work.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::not_a;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// Gives Guaranteed pods whole CPUs of their own. Needs `reserved_cpus`. Default: false.
    pub static_cpu_manager: Option<bool>,
    /// How a pod's CPUs and devices are kept on one NUMA node. Default: `none`.
    pub topology_policy: Option<TopologyPolicy>,
    /// CPUs for the system, such as `0-1,8`.
    pub reserved_cpus: Option<CpuList>,
    /// Memory for the system, such as `4Gi`.
    pub reserved_memory: Option<Bytes>,
    /// Huge pages of 2 MiB.
    pub hugepages_2mi: Option<u32>,
    /// Huge pages of 1 GiB.
    pub hugepages_1gi: Option<u32>,
    /// Loads the VFIO modules, for passing devices to virtual machines. Default: false.
    pub vfio: Option<bool>,
    /// Seconds that pods get when the machine shuts down; critical pods have the last third.
    pub shutdown_grace: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TopologyPolicy {
    None,
    BestEffort,
    Restricted,
    SingleNumaNode,
}

checked!(
    /// CPU numbers and ranges, with commas.
    CpuList(String) = parse_cpu_list
);

fn cpu_range(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
}

fn parse_cpu_list(text: &str) -> Result<String, Refusal> {
    let list = text.replace(", ", ",");
    if list.split(',').all(|range| cpu_range(range).is_some()) {
        Ok(list)
    } else {
        Err(not_a("a list of CPUs", text, "write it like 0-1,8"))
    }
}

impl CpuList {
    pub fn numbers(&self) -> BTreeSet<u16> {
        self.split(',').filter_map(cpu_range).flatten().collect()
    }

    pub fn highest(&self) -> u16 {
        let numbers = self
            .split([',', '-'])
            .filter_map(|number| number.parse().ok());
        numbers.max().unwrap_or(0)
    }
}

checked!(
    /// A whole number of `Mi`, `Gi` or `Ti`.
    Bytes(String) = parse_bytes
);

fn mebibytes(text: &str) -> Option<u64> {
    let mut units = [("Mi", 0), ("Gi", 10), ("Ti", 20)].into_iter();
    units.find_map(|(unit, shift)| {
        let number: NonZeroU32 = text.strip_suffix(unit)?.parse().ok()?;
        Some(u64::from(number.get()) << shift)
    })
}

fn parse_bytes(text: &str) -> Result<String, Refusal> {
    match mebibytes(text) {
        Some(_) => Ok(text.into()),
        None => Err(not_a(
            "an amount of memory",
            text,
            "write it like 512Mi or 4Gi",
        )),
    }
}

impl Bytes {
    pub fn mebibytes(&self) -> u64 {
        mebibytes(self).unwrap_or(0)
    }
}

impl Tuning {
    pub fn over(&self, base: &Self) -> Self {
        Self {
            static_cpu_manager: self.static_cpu_manager.or(base.static_cpu_manager),
            topology_policy: self.topology_policy.or(base.topology_policy),
            reserved_cpus: self.reserved_cpus.clone().or(base.reserved_cpus.clone()),
            reserved_memory: self
                .reserved_memory
                .clone()
                .or(base.reserved_memory.clone()),
            hugepages_2mi: self.hugepages_2mi.or(base.hugepages_2mi),
            hugepages_1gi: self.hugepages_1gi.or(base.hugepages_1gi),
            vfio: self.vfio.or(base.vfio),
            shutdown_grace: self.shutdown_grace.or(base.shutdown_grace),
        }
    }
}
