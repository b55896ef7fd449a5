//! What k3s has packed into its binary: CNI plugins, and manifests that it applies unless `disable`
//! names them. Each manifest is the one object here that is in Cozystack's way.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::Result;
use serde_json::json;

use crate::config::Config;
use crate::system;

const MANIFESTS: &str = "/var/lib/rancher/k3s/server/manifests";
const PROGRAMS: &str = "/var/lib/rancher/k3s/data/current/bin";

pub fn unpack_plugins() -> Result<()> {
    let bridge = format!("{PROGRAMS}/bridge");
    if !system::exists(&bridge) {
        fs::create_dir_all(PROGRAMS)?;
        symlink(system::program("bridge"), bridge)?;
    }
    Ok(())
}

/// Those of k3s 1.37, which has the most.
pub fn unpack_manifests(config: &Config) -> Result<()> {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let manifests = [
        (
            "gateway-api-crd",
            "gateways.gateway.networking.k8s.io",
            json!({
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"}},
                "spec": {
                    "group": "gateway.networking.k8s.io",
                    "scope": "Namespaced",
                    "names": {"kind": "Gateway", "plural": "gateways"},
                    "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
                },
            }),
        ),
        (
            "local-storage",
            "local-path",
            json!({
                "apiVersion": "storage.k8s.io/v1",
                "kind": "StorageClass",
                "metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
                "provisioner": "rancher.io/local-path",
            }),
        ),
        (
            "traefik",
            "traefik",
            json!({
                "apiVersion": "networking.k8s.io/v1",
                "kind": "IngressClass",
                "metadata": {"annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}},
                "spec": {"controller": "traefik.io/ingress-controller"},
            }),
        ),
    ];
    let disabled = config.split("disable");
    for (manifest, name, mut object) in manifests {
        if !disabled.contains(&manifest.into()) {
            object["metadata"]["name"] = name.into();
            system::write(&format!("{MANIFESTS}/{manifest}.yaml"), &object.to_string())?;
        }
    }
    Ok(())
}
