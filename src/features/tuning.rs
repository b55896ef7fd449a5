//! For nodes that run virtual machines or latency-bound work.

use std::num::NonZeroU32;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Draft;
use crate::checked;
use crate::cluster::Cluster;
use crate::config::values::not_a;
use crate::findings::Refusal;
use crate::plan::File;
use crate::yaml::{self, Report};

const KUBELET_CONFIG: &str = "/etc/rancher/k3s/kubelet.yaml";

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Tuning")]
pub struct Settings {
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

fn parse_cpu_list(text: &str) -> Result<String, Refusal> {
    let list = text.replace(", ", ",");
    let is_range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        matches!((first.parse::<u16>(), last.parse::<u16>()), (Ok(first), Ok(last)) if first <= last)
    };
    if list.split(',').all(is_range) { Ok(list) } else { Err(not_a("a list of CPUs", text, "write it like 0-1,8")) }
}

checked!(
    /// A whole number of `Mi`, `Gi` or `Ti`.
    Bytes(String) = parse_bytes
);

fn parse_bytes(text: &str) -> Result<String, Refusal> {
    let number = ["Mi", "Gi", "Ti"].iter().find_map(|unit| text.strip_suffix(unit)?.parse::<NonZeroU32>().ok());
    number.map(|_| text.into()).ok_or_else(|| not_a("an amount of memory", text, "write it like 512Mi or 4Gi"))
}

impl Settings {
    fn over(&self, base: &Self) -> Self {
        Self {
            static_cpu_manager: self.static_cpu_manager.or(base.static_cpu_manager),
            topology_policy: self.topology_policy.or(base.topology_policy),
            reserved_cpus: self.reserved_cpus.clone().or(base.reserved_cpus.clone()),
            reserved_memory: self.reserved_memory.clone().or(base.reserved_memory.clone()),
            hugepages_2mi: self.hugepages_2mi.or(base.hugepages_2mi),
            hugepages_1gi: self.hugepages_1gi.or(base.hugepages_1gi),
            vfio: self.vfio.or(base.vfio),
            shutdown_grace: self.shutdown_grace.or(base.shutdown_grace),
        }
    }
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    for machine in &cluster.machines {
        let tuning = machine.tuning.over(&cluster.config.tuning);
        if tuning.static_cpu_manager == Some(true) && tuning.reserved_cpus.is_none() {
            let section = if machine.tuning.static_cpu_manager.is_some() {
                format!("{}.tuning", machine.at)
            } else {
                "tuning".into()
            };
            report.error(
                format!("{section}.static_cpu_manager"),
                "the kubelet exits if this policy has no reserved CPUs",
                "add `reserved_cpus`, such as `0-1`",
            );
        }
    }
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let tuning = draft.machine.tuning.over(&draft.cluster.config.tuning);
    let arguments = [
        (tuning.static_cpu_manager == Some(true)).then(|| "cpu-manager-policy=static".to_owned()),
        tuning.topology_policy.map(|policy| format!("topology-manager-policy={policy}")),
        tuning.reserved_cpus.map(|cpus| format!("reserved-cpus={cpus}")),
        tuning.reserved_memory.map(|memory| format!("system-reserved=memory={memory}")),
        tuning.shutdown_grace.map(|_| format!("config={KUBELET_CONFIG}")),
    ];
    draft.add_k3s(json!({"kubelet-arg": arguments.iter().flatten().collect::<Vec<_>>()}));
    if tuning.vfio == Some(true) {
        draft.env.extend("MODULES", ["vfio_pci", "vfio_iommu_type1"]);
    }
    // The larger pages first, while memory is least fragmented.
    let sizes = [(1 << 20, tuning.hugepages_1gi), (2048, tuning.hugepages_2mi)];
    let pages: Vec<_> =
        sizes.iter().filter_map(|(kibibytes, count)| Some(format!("{kibibytes}={}", (*count)?))).collect();
    if !pages.is_empty() {
        draft.scripts.push("hugepages");
        draft.env.extend("HUGE_PAGES", pages);
    }
    if let Some(seconds) = tuning.shutdown_grace {
        // These two have no flag.
        let config = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "shutdownGracePeriod": format!("{seconds}s"),
            "shutdownGracePeriodCriticalPods": format!("{}s", seconds.get() / 3),
        });
        draft.plan.add_file(KUBELET_CONFIG, File::private(yaml::to_string(&config)))?;
        // Named to come after Ubuntu's unattended-upgrades, which sets 30 seconds.
        draft.plan.add_file(
            "/etc/systemd/logind.conf.d/zz-cozybake.conf",
            File::public(format!("[Login]\nInhibitDelayMaxSec={seconds}\n")),
        )?;
    }
    Ok(())
}
