//! Pools on the nodes' data disks, the LINSTOR pools and StorageClasses over them, and a class for an NFS server.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Draft, platform};
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::config::host::ZfsChoice;
use crate::config::storage::Backend;
use crate::yaml::{self, Report};

/// Nodes with a pool carry this label, so the first server's file need not list them.
const LABEL: &str = "cozybake/pool";
const LINSTOR_POOL: &str = "data";
const MAX_DEFAULT_REPLICAS: usize = 3;

/// Agents do not count by themselves: adding one must not change the first server's file.
fn replicas(cluster: &Cluster) -> usize {
    let servers = || cluster.servers().filter(|server| !server.data_disks.is_empty()).count().min(MAX_DEFAULT_REPLICAS);
    cluster.config.storage.replicas.map_or_else(servers, |replicas| replicas.get().into())
}

pub(super) fn has_default_class(cluster: &Cluster) -> bool {
    replicas(cluster) > 0 || cluster.config.storage.nfs.is_some()
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let holders: Vec<_> = cluster.machines.iter().filter(|machine| !machine.data_disks.is_empty()).collect();
    let possible = if holders.iter().any(|holder| holder.is_group) { usize::from(u8::MAX) } else { holders.len() };
    let (replicas, best) = (replicas(cluster), possible.min(MAX_DEFAULT_REPLICAS));
    if replicas > possible {
        let message = format!("{replicas} replicas need as many nodes with `data_disks`, and there are {possible}");
        report.error("storage.replicas", message, "lower it, or give more nodes `data_disks`");
    } else if holders.is_empty() && cluster.config.storage.backend.is_some() {
        report.error("storage.backend", "no node has `data_disks`", "give each storage node its blank disks");
    } else if cluster.config.storage.replicas.is_none() && replicas < best {
        let agent = holders.iter().find(|holder| holder.role == Role::Agent).map_or("", |agent| &agent.at);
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
    holders.iter().for_each(|holder| check_machine(cluster, holder, report));
}

fn check_machine(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    for (index, disk) in machine.data_disks.iter().enumerate() {
        let at = format!("{}.data_disks.{index}", machine.at);
        if machine.data_disks[..index].contains(disk) {
            report.error(at, format!("{disk} is listed twice"), "keep one");
        } else if machine.install_disk.as_ref() == Some(disk) {
            report.error(at, format!("{disk} is also the `install_disk`"), "give the pool a disk of its own");
        }
    }
    let is_off = machine.host.zfs == Some(ZfsChoice::False);
    if machine.pool == Some(Backend::Zfs) && (is_off || machine.profile.zfs.is_none()) {
        let at = if is_off { cluster.origin_of(machine, "host.zfs") } else { format!("{}.data_disks", machine.at) };
        report.error(
            at,
            format!("`{}` needs ZFS for its pool, and will have none", machine.name),
            "set `storage.backend: lvm`",
        );
    }
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, machine) = (draft.cluster, draft.machine);
    // The name is how a rebuilt node knows this cluster's pool from another's.
    let pool = || {
        format!("cozy{}", &cluster.secrets.as_ref().map_or("0".repeat(8), |secrets| secrets.derive("pool", ""))[..8])
    };
    if let Some(backend) = machine.pool {
        draft.scripts.extend(["pool", if backend == Backend::Zfs { "pool-zfs" } else { "pool-lvm" }]);
        draft.env.add("POOL", pool());
        draft.env.extend("DATA_DISKS", &machine.data_disks);
        draft.add_k3s(json!({"node-label": [format!("{LABEL}={LINSTOR_POOL}")]}));
    }
    if !machine.is_founder || !has_default_class(cluster) {
        return Ok(());
    }
    let replicas = replicas(cluster);
    let mut objects =
        if replicas > 0 { linstor(cluster.config.storage_backend(), &pool(), replicas) } else { Vec::new() };
    if let Some(nfs) = &cluster.config.storage.nfs {
        let options = if nfs.mount_options.is_empty() { json!(["nfsvers=4.1"]) } else { json!(nfs.mount_options) };
        let parameters = json!({"server": nfs.server, "share": nfs.share});
        objects.push(class(
            "nfs",
            replicas == 0,
            json!({"provisioner": "nfs.csi.k8s.io", "parameters": parameters, "mountOptions": options}),
        ));
    }
    platform::add_objects(draft, "30-storage", &objects)
}

fn class(name: &str, is_default: bool, body: Value) -> Value {
    let annotations = json!({"storageclass.kubernetes.io/is-default-class": is_default.then_some("true")});
    let metadata = json!({"name": name, "annotations": annotations});
    let mut class = yaml::map(
        json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata, "allowVolumeExpansion": true}),
    );
    class.extend(yaml::map(body));
    class.into()
}

/// The pool has no `source`: with one, LINSTOR would create it itself, by force.
fn linstor(backend: Backend, pool: &str, replicas: usize) -> Vec<Value> {
    let storage_pool = match backend {
        Backend::Lvm => json!({"name": LINSTOR_POOL, "lvmThinPool": {"volumeGroup": pool, "thinPool": "thin"}}),
        Backend::Zfs => json!({"name": LINSTOR_POOL, "zfsPool": {"zPool": pool}}),
    };
    let satellites = json!({
        "apiVersion": "piraeus.io/v1",
        "kind": "LinstorSatelliteConfiguration",
        "metadata": {"name": "cozybake-pool"},
        "spec": {"nodeSelector": {LABEL: LINSTOR_POOL}, "storagePools": [storage_pool]},
    });
    let local = json!({
        "provisioner": "linstor.csi.linbit.com",
        "volumeBindingMode": "WaitForFirstConsumer",
        "parameters": {
            "linstor.csi.linbit.com/storagePool": LINSTOR_POOL,
            "linstor.csi.linbit.com/layerList": "storage",
            "linstor.csi.linbit.com/allowRemoteVolumeAccess": "false",
        },
    });
    let replicated = json!({
        "provisioner": "linstor.csi.linbit.com",
        "volumeBindingMode": "Immediate",
        "parameters": {
            "linstor.csi.linbit.com/storagePool": LINSTOR_POOL,
            "linstor.csi.linbit.com/layerList": "drbd storage",
            "linstor.csi.linbit.com/allowRemoteVolumeAccess": "true",
            "linstor.csi.linbit.com/autoPlace": replicas.to_string(),
            "property.linstor.csi.linbit.com/DrbdOptions/auto-quorum": "suspend-io",
            "property.linstor.csi.linbit.com/DrbdOptions/Resource/on-no-data-accessible": "suspend-io",
            "property.linstor.csi.linbit.com/DrbdOptions/Resource/on-suspended-primary-outdated": "force-secondary",
            "property.linstor.csi.linbit.com/DrbdOptions/Net/rr-conflict": "retry-connect",
        },
    });
    vec![satellites, class("local", true, local), class("replicated", false, replicated)]
}
