//! What may keep the module from making a cluster that works.

use super::layout::Layout;
use super::subnets;
use crate::base::findings::Findings;
use crate::base::yaml::Report;
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;

const RANGES: &str = "network.node_cidrs";

pub fn of(cluster: &Cluster, layout: &Layout) -> Findings {
    let (cloud, mut report) = (cluster.config.provider, Report::new(&cluster.document));
    let narrowest = if cloud == Provider::Aws { 28 } else { 30 };
    let lengths = cloud.widest_subnet().unwrap_or(1)..=narrowest;
    for subnet in &layout.subnets {
        if !lengths.contains(&subnet.prefix_len()) {
            let hint = format!(
                "use a subnet of your own (the module's `subnet_id`), or prefix lengths from {} to {}",
                lengths.start(),
                lengths.end()
            );
            let message = format!("`{cloud}` cannot make the subnet {subnet}");
            report.warn(RANGES, message, hint);
        }
    }
    for machine in &cluster.machines {
        let subnet = layout.place_of(machine).subnet;
        // The cluster's rules know only the subnets that are among `node_cidrs`.
        if let Some(ip) = machine.ip
            && !cluster.node_cidrs.contains(&subnet)
            && cloud.keeps(*ip, *subnet)
        {
            let message =
                format!("`{cloud}` keeps {ip} for itself in the module's subnet {subnet}");
            report.warn(
                format!("{}.ip", machine.at),
                message,
                "choose another address",
            );
        }
        if machine.ip.is_none() && !subnets::is_trusted(cluster, &subnet) {
            let message = format!(
                "`{}` may get any address of its subnet {subnet}, and the nodes admit only some",
                machine.name
            );
            report.warn(RANGES, message, "add that subnet to `node_cidrs`");
        }
    }
    let mut machines = cluster.machines.iter();
    if let Some(machine) = machines.find(|machine| machine.public_ip.is_some()) {
        report.warn(
            format!("{}.public_ip", machine.at),
            format!(
                "the Terraform module attaches each `public_ip`, so you must hold it on `{cloud}` already"
            ),
            "if they come from another site, remove them; after a launch command, attach them yourself",
        );
    }
    report.findings
}
