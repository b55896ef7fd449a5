//! Pools on the nodes' data disks, the LINSTOR pools and StorageClasses over them, and a class for
//! an NFS server.

use anyhow::Result;
use serde_json::{Value, json};

use super::satellites;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::config::host::ZfsChoice;
use crate::config::storage::{Backend, Nfs};
use crate::features::{Draft, objects};

/// Nodes with a pool carry this label, so the first server's file need not list them.
pub const LABEL: &str = "cozybake/pool";
const LINSTOR_POOL: &str = "data";
const MAX_DEFAULT_REPLICAS: usize = 3;
/// How the names of multipath and other device-mapper devices start.
const MAPPED: [&str; 3] = ["/dev/mapper/", "/dev/dm-", "/dev/disk/by-id/dm-"];

/// The copies of the class `replicated`, or 0 for no such class. Agents do not count by
/// themselves: adding one must not change the first server's file.
pub fn replicas(cluster: &Cluster) -> usize {
    match cluster.config.storage.replicas {
        Some(replicas) => replicas.get().into(),
        None => cluster
            .servers()
            .filter(|server| can_replicate(cluster, server))
            .count()
            .min(MAX_DEFAULT_REPLICAS),
    }
}

pub fn can_replicate(cluster: &Cluster, machine: &Machine) -> bool {
    machine.pool.is_some() && satellites::has_drbd(cluster, machine)
}

/// How many nodes these can become.
pub(super) fn most_nodes<'a>(machines: impl Iterator<Item = &'a Machine>) -> usize {
    machines
        .map(|machine| if machine.is_group { u8::MAX.into() } else { 1 })
        .sum()
}

fn most_replicas(cluster: &Cluster) -> usize {
    let machines = cluster.machines.iter();
    most_nodes(machines.filter(|machine| can_replicate(cluster, machine)))
}

pub(super) fn is_tainted(machine: &Machine) -> bool {
    machine.taints.iter().any(|taint| taint.keeps_pods_away())
}

/// As far as the first server knows.
pub(super) fn has_pools(cluster: &Cluster) -> bool {
    cluster.config.storage.replicas.is_some()
        || cluster.servers().any(|server| server.pool.is_some())
}

pub(super) fn has_replicated_class(cluster: &Cluster) -> bool {
    (1..=most_replicas(cluster)).contains(&replicas(cluster))
}

pub(super) fn has_default_class(cluster: &Cluster) -> bool {
    has_pools(cluster) || cluster.config.storage.nfs.is_some()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let holders: Vec<_> = cluster
        .machines
        .iter()
        .filter(|machine| machine.pool.is_some())
        .collect();
    check_replicas(cluster, &holders, report);
    if holders.is_empty() && cluster.config.storage.backend.is_some() {
        report.error(
            "storage.backend",
            "no node has `data_disks`",
            "give each storage node its blank disks",
        );
    }
    for holder in holders {
        check_machine(cluster, holder, report);
        check_reach(cluster, holder, report);
    }
}

fn check_replicas(cluster: &Cluster, holders: &[&Machine], report: &mut Report) {
    let (replicas, possible) = (replicas(cluster), most_replicas(cluster));
    if cluster.config.storage.replicas.is_some() {
        // Without DRBD, a 1 still tells the first server that agents have pools.
        let is_only_for_pools = replicas == 1 && !holders.is_empty();
        if replicas > possible && !is_only_for_pools {
            report.error(
                "storage.replicas",
                format!("{replicas} replicas need as many nodes with `data_disks` and DRBD, and there are {possible}"),
                "lower it, or give more nodes `data_disks`",
            );
        }
        return;
    }
    let Some(agent) = holders.iter().find(|holder| holder.role == Role::Agent) else {
        return;
    };
    let (at, best) = (
        format!("{}.data_disks", agent.at),
        possible.min(MAX_DEFAULT_REPLICAS),
    );
    let hint = format!(
        "add `storage: {{replicas: {}}}`; agents are not counted, so that adding one changes no server's file",
        best.max(1)
    );
    if !has_pools(cluster) {
        let message = "only agents have `data_disks`, so the number of replicas is not known";
        report.error(at, message, hint);
    } else if replicas < best {
        let message =
            format!("the class `replicated` keeps only {replicas} of {best} possible copies");
        report.warn(at, message, hint);
    }
}

/// Whether the pool can be made, and LINSTOR get at it.
fn check_reach(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    if is_tainted(machine) {
        let at = format!("{}.taints", machine.at);
        let message = "LINSTOR's satellites keep off a tainted node, so its pool would never be up";
        if cluster.config.manifests.is_empty() {
            let hint = "remove the taints or `data_disks`, or give the LinstorCluster `tolerations` in `manifests`";
            report.error(at, message, hint);
        } else {
            report.warn(
                at,
                message,
                "give the LinstorCluster `tolerations` in `manifests`",
            );
        }
    }
    if machine.pool == Some(Backend::Zfs) && machine.profile.os_id == "ol" {
        report.warn(
            format!("{}.data_disks", machine.at),
            "OpenZFS has no build for UEK, the kernel that Oracle Linux boots by default",
            "set `storage.backend: lvm`, or use an image that boots the Red Hat compatible kernel",
        );
    }
    let files = &machine.host.files;
    if machine.pool != Some(Backend::Lvm)
        || files.iter().any(|file| file.path.starts_with("/etc/lvm/"))
    {
        return;
    }
    for (index, disk) in machine.data_disks.iter().enumerate() {
        if MAPPED.iter().any(|start| disk.starts_with(start)) {
            report.warn(
                format!("{}.data_disks.{index}", machine.at),
                format!("cozybake's LVM filter hides {disk}, as it does every mapped device"),
                "write /etc/lvm/lvmlocal.conf in `host.files`, with a `global_filter` followed by `# cozybake`",
            );
        }
    }
}

fn check_machine(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    let is_off = machine.host.zfs == Some(ZfsChoice::False);
    if machine.pool == Some(Backend::Zfs) && (is_off || machine.profile.zfs.is_none()) {
        let at = if is_off {
            cluster.origin_of(machine, "host.zfs")
        } else {
            format!("{}.data_disks", machine.at)
        };
        report.error(
            at,
            format!(
                "`{}` needs ZFS for its pool, and will have none",
                machine.name
            ),
            "set `storage.backend: lvm`",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, machine) = (draft.cluster, draft.machine);
    if let Some(backend) = machine.pool {
        let script = match backend {
            Backend::Lvm => "pool-lvm",
            Backend::Zfs => "pool-zfs",
        };
        draft.scripts.extend(["pool", script]);
        draft.env.add("POOL", pool_name(cluster));
        draft.env.extend("DATA_DISKS", &machine.data_disks);
        draft
            .kubernetes
            .labels
            .push((LABEL.into(), LINSTOR_POOL.into()));
    }
    if !machine.is_founder || !has_default_class(cluster) {
        return Ok(());
    }
    let mut all = Vec::new();
    if has_pools(cluster) {
        all.extend(linstor(cluster));
        add_replicated_class(draft)?;
    }
    if let Some(nfs) = &cluster.config.storage.nfs {
        all.extend(nfs_class(nfs, !has_pools(cluster)));
    }
    objects::add(draft, "30-storage", &all)
}

/// It waits for the satellites, so it comes after the user's manifests, which they may need.
fn add_replicated_class(draft: &mut Draft) -> Result<()> {
    let replicas = replicas(draft.cluster);
    draft.scripts.push("satellites");
    draft.env.add("REPLICAS", replicas.max(1));
    let mut class = Vec::new();
    if replicas > 0 {
        let values = json!({"pool": LINSTOR_POOL, "replicas": replicas.to_string()});
        class = objects::from_template("replicated", values);
    }
    objects::add_file(draft, "95-storage.pools", &class)
}

/// The name is how a rebuilt node knows this cluster's pool from another's.
fn pool_name(cluster: &Cluster) -> String {
    match &cluster.secrets {
        Some(secrets) => format!("cozy{}", &secrets.derive("pool", "")[..8]),
        None => "cozy00000000".into(),
    }
}

fn linstor(cluster: &Cluster) -> Vec<Value> {
    let pool = pool_name(cluster);
    let (lvm, zfs) = match cluster.config.storage_backend() {
        Backend::Lvm => (
            json!({"volumeGroup": pool, "thinPool": "thin"}),
            Value::Null,
        ),
        Backend::Zfs => (Value::Null, json!({"zPool": pool})),
    };
    let values = json!({
        "nodes": {LABEL: LINSTOR_POOL},
        "pool": LINSTOR_POOL,
        "lvm": lvm,
        "zfs": zfs,
    });
    objects::from_template("linstor", values)
}

fn nfs_class(nfs: &Nfs, is_default: bool) -> Vec<Value> {
    let options = if nfs.mount_options.is_empty() {
        json!(["nfsvers=4.1"])
    } else {
        json!(nfs.mount_options)
    };
    let mut values =
        json!({"server": nfs.server, "share": nfs.share, "options": options, "annotations": null});
    if is_default {
        values["annotations"] = json!({"storageclass.kubernetes.io/is-default-class": "true"});
    }
    objects::from_template("nfs", values)
}
