//! For nodes that run virtual machines or latency-bound work.

use anyhow::Result;
use serde_json::json;

use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::tuning::{Bytes, CpuList};
use crate::features::draft::Draft;
use crate::plan::File;

pub fn check(cluster: &Cluster, report: &mut Report) {
    for machine in &cluster.machines {
        let tuning = &machine.tuning;
        if tuning.static_cpu_manager == Some(true) && tuning.reserved_cpus.is_none() {
            report.error(
                cluster.origin_of(machine, "tuning.static_cpu_manager"),
                "the kubelet exits if this policy has no reserved CPUs",
                "add `reserved_cpus`, such as `0-1`",
            );
        }
    }
}

/// For the node to compare with what it has, before it takes any huge page.
fn add_reservations(draft: &mut Draft) {
    let tuning = &draft.machine.tuning;
    let mebibytes = tuning.reserved_memory.as_ref().map_or(0, Bytes::mebibytes)
        + 2 * u64::from(tuning.hugepages_2mi.unwrap_or(0))
        + 1024 * u64::from(tuning.hugepages_1gi.unwrap_or(0));
    if mebibytes > 0 || tuning.reserved_cpus.is_some() {
        let cpus = tuning.reserved_cpus.iter().flat_map(CpuList::numbers);
        draft.scripts.push("reservations");
        draft.env.extend("RESERVED_CPUS", cpus);
        draft.env.add("RESERVED_MEBIBYTES", mebibytes);
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    add_reservations(draft);
    let tuning = &draft.machine.tuning;
    let args = &mut draft.kubernetes.kubelet_args;
    if tuning.static_cpu_manager == Some(true) {
        args.push("cpu-manager-policy=static".into());
    }
    if let Some(policy) = tuning.topology_policy {
        args.push(format!("topology-manager-policy={policy}"));
    }
    if let Some(cpus) = &tuning.reserved_cpus {
        args.push(format!("reserved-cpus={cpus}"));
    }
    if let Some(memory) = &tuning.reserved_memory {
        args.push(format!("system-reserved=memory={memory}"));
    }
    if tuning.vfio == Some(true) {
        draft
            .env
            .extend("MODULES", ["vfio_pci", "vfio_iommu_type1"]);
    }
    // The larger pages first, while memory is least fragmented.
    let sizes = [
        (1 << 20, tuning.hugepages_1gi),
        (2048, tuning.hugepages_2mi),
    ];
    let pages: Vec<_> = sizes
        .iter()
        .filter_map(|(kibibytes, count)| Some(format!("{kibibytes}={}", (*count)?)))
        .collect();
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
        draft.kubernetes.kubelet_config = Some(config);
        // Named to come after Ubuntu's unattended-upgrades, which sets 30 seconds.
        draft.plan.add_file(
            "/etc/systemd/logind.conf.d/zz-cozybake.conf",
            File::public(format!("[Login]\nInhibitDelayMaxSec={seconds}\n")),
        )?;
    }
    Ok(())
}
