//! Pools on the nodes' data disks, the LINSTOR pools and StorageClasses over them, and a class for
//! an NFS server.

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::config::host::ZfsChoice;
use crate::config::storage::{Backend, Nfs};
use crate::features::{Draft, objects};

/// Nodes with a pool carry this label, so the first server's file need not list them.
const LABEL: &str = "cozybake/pool";
const LINSTOR_POOL: &str = "data";
const MAX_DEFAULT_REPLICAS: usize = 3;

/// Agents do not count by themselves: adding one must not change the first server's file.
fn replicas(cluster: &Cluster) -> usize {
    let servers = || {
        cluster
            .servers()
            .filter(|server| !server.data_disks.is_empty())
            .count()
            .min(MAX_DEFAULT_REPLICAS)
    };
    cluster
        .config
        .storage
        .replicas
        .map_or_else(servers, |replicas| replicas.get().into())
}

pub fn has_default_class(cluster: &Cluster) -> bool {
    replicas(cluster) > 0 || cluster.config.storage.nfs.is_some()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let holders: Vec<_> = cluster
        .machines
        .iter()
        .filter(|machine| !machine.data_disks.is_empty())
        .collect();
    let possible = if holders.iter().any(|holder| holder.is_group) {
        usize::from(u8::MAX)
    } else {
        holders.len()
    };
    let (replicas, best) = (replicas(cluster), possible.min(MAX_DEFAULT_REPLICAS));
    if replicas > possible {
        let message = format!(
            "{replicas} replicas need as many nodes with `data_disks`, and there are {possible}"
        );
        report.error(
            "storage.replicas",
            message,
            "lower it, or give more nodes `data_disks`",
        );
    } else if holders.is_empty() && cluster.config.storage.backend.is_some() {
        report.error(
            "storage.backend",
            "no node has `data_disks`",
            "give each storage node its blank disks",
        );
    } else if cluster.config.storage.replicas.is_none() && replicas < best {
        let agent = holders
            .iter()
            .find(|holder| holder.role == Role::Agent)
            .map_or("", |agent| &agent.at);
        let hint = format!(
            "add `storage: {{replicas: {best}}}`; agents are not counted, so that adding one changes no server's file"
        );
        match replicas {
            0 => report.error(
                format!("{agent}.data_disks"),
                "only agents have `data_disks`, so the number of replicas is not known",
                hint,
            ),
            _ => report.warn(
                format!("{agent}.data_disks"),
                format!("the class `replicated` keeps only {replicas} of {best} possible copies"),
                hint,
            ),
        }
    }
    holders
        .iter()
        .for_each(|holder| check_machine(cluster, holder, report));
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
    let replicas = replicas(cluster);
    let mut all = Vec::new();
    if replicas > 0 {
        all.extend(linstor(cluster, replicas));
    }
    if let Some(nfs) = &cluster.config.storage.nfs {
        all.extend(nfs_class(nfs, replicas == 0));
    }
    objects::add(draft, "30-storage", &all)
}

/// The name is how a rebuilt node knows this cluster's pool from another's.
fn pool_name(cluster: &Cluster) -> String {
    match &cluster.secrets {
        Some(secrets) => format!("cozy{}", &secrets.derive("pool", "")[..8]),
        None => "cozy00000000".into(),
    }
}

fn linstor(cluster: &Cluster, replicas: usize) -> Vec<Value> {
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
        "replicas": replicas.to_string(),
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
