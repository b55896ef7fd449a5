//! The operating system: modules, storage add-ons and the firewall.

use anyhow::Result;

use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::host::{Firewall, ZfsChoice};
use crate::features::draft::Draft;
use crate::plan::File;

pub fn check(cluster: &Cluster, report: &mut Report) {
    if cluster.config.host.metadata_guard == Some(false)
        && !cluster.config.host.metadata_addresses.is_empty()
    {
        report.warn(
            "host.metadata_addresses",
            "with `metadata_guard: false`, these are not guarded",
            "remove one of the two",
        );
    }
    for machine in &cluster.machines {
        let (host, profile) = (&machine.host, &machine.profile);
        let lacking = [
            (
                "zfs",
                host.zfs == Some(ZfsChoice::True) && profile.zfs.is_none(),
            ),
            (
                "drbd_dkms",
                host.drbd_dkms == Some(true) && profile.drbd_dkms.is_none(),
            ),
            (
                "packages",
                !host.packages.is_empty() && profile.packages.is_empty(),
            ),
        ];
        for (key, _) in lacking.iter().filter(|(_, is_lacking)| *is_lacking) {
            let message = format!("`host.{key}` is not possible on {}", profile.title);
            report.error(
                cluster.origin_of(machine, &format!("host.{key}")),
                message,
                "remove it, or set it only on the nodes of another distro",
            );
        }
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let Draft { machine, env, .. } = draft;
    let host = &machine.host;
    env.extend(
        "MODULES",
        machine.profile.modules.iter().chain(&host.modules),
    );
    env.extend("OPTIONAL_MODULES", &machine.profile.optional_modules);
    if host.has_kubevirt() {
        env.extend("MODULES", ["vhost_net", "tun"]);
        env.add("OPTIONAL_MODULES", "kvm");
    }
    if machine.zfs().is_some() {
        env.add(
            if machine.requires_zfs() {
                "MODULES"
            } else {
                "OPTIONAL_MODULES"
            },
            "zfs",
        );
    }
    if host.drbd_dkms == Some(true) {
        env.add("OPTIONAL_MODULES", "drbd");
        // With this option Piraeus takes the module as it is, and builds none.
        draft.plan.add_file(
            "/etc/modprobe.d/cozystack-drbd.conf",
            File::public("options drbd usermode_helper=disabled\n"),
        )?;
    }
    add_firewall(draft);
    Ok(())
}

fn add_firewall(
    Draft {
        cluster,
        machine,
        env,
        ..
    }: &mut Draft,
) {
    let (config, host) = (&cluster.config, &machine.host);
    if host.metadata_guard.unwrap_or(true) {
        env.extend("METADATA_ADDRESSES", config.provider.metadata_addresses());
        env.extend("METADATA_ADDRESSES", &host.metadata_addresses);
    }
    match host.firewall.unwrap_or_default() {
        Firewall::Keep => return,
        Firewall::Open => env.add("TRUSTED_RANGES", "0.0.0.0/0"),
        Firewall::AllowCluster => {
            env.extend("TRUSTED_RANGES", &cluster.node_cidrs);
            env.extend(
                "TRUSTED_RANGES",
                config.network.cluster_ranges().map(|(_, range)| range),
            );
        }
    }
    env.extend("PUBLIC_PORTS", [config.api.port(), 80, 443]);
    env.add("POD_CIDR", config.network.pod_cidr);
}
