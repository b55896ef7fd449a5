//! Which of Cozystack's images a cluster needs.

use std::collections::BTreeSet;

use serde_json::json;

use super::{packages, satellites};
use crate::base::values::Image;
use crate::catalog::cozystack_images::CozystackImages;
use crate::catalog::profile::DrbdLoader;
use crate::cluster::{Cluster, Machine};
use crate::engine;
use crate::features::images::in_object;
use crate::features::objects;

pub fn of_cozystack(cluster: &Cluster, data: &CozystackImages) -> BTreeSet<Image> {
    let mut images = BTreeSet::from_iter(data.installer.iter().cloned());
    let kubernetes = engine::of(&cluster.config).facts().version;
    let installed = packages::installed(cluster);
    for name in installed
        .iter()
        .filter(|name| !is_idle_service(cluster, name))
    {
        images.extend(data.packages.get(name).into_iter().flatten().cloned());
        for image in data.of_kubernetes.get(name).into_iter().flatten() {
            let tag = format!(
                "v{}.{}.{}",
                kubernetes.major, kubernetes.minor, kubernetes.patch
            );
            images.insert(Image {
                tag: Some(tag),
                ..image.clone()
            });
        }
    }
    if installed.contains("linstor") {
        for machine in &cluster.machines {
            images.insert(drbd_loader(cluster, machine, data));
        }
    }
    images
}

/// A node that does without DRBD still runs the stock one.
fn drbd_loader(cluster: &Cluster, machine: &Machine, data: &CozystackImages) -> Image {
    let profile = &machine.profile;
    if profile.drbd_loader != DrbdLoader::Stock && satellites::has_drbd(cluster, machine) {
        let name = format!("drbd-{}", profile.drbd_loader);
        let patch = objects::from_template(&name, json!({"nodes": null}));
        return in_object(&patch.into()).remove(0);
    }
    let version = profile.os_version.as_deref().unwrap_or_default();
    data.drbd_loader(&profile.os_id, version).clone()
}

/// The package of a tenant's service is always there, and runs nothing until that is turned on.
fn is_idle_service(cluster: &Cluster, package: &str) -> bool {
    let settings = &cluster.config.cozystack;
    match package {
        "ingress-application" => !settings.ingress,
        "monitoring-application" => !settings.monitoring,
        "etcd-application" => !settings.etcd,
        "seaweedfs-application" => !settings.object_storage,
        _ => false,
    }
}
