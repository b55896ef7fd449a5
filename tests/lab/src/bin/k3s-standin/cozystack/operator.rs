//! The order in which a platform comes up, with the gaps that mislead whoever waits for it.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::cni;
use super::kinds::{self, Object};
use crate::api::{self, Api, holds};
use crate::system::held;

/// The position in `STEPS` lives in the cluster, so that a new pod can go on from it.
const PROGRESS: &str = "/api/v1/namespaces/kube-system/configmaps/standin-operator";
const WEBHOOK: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/metallb-webhook-configuration";
const PLATFORM: &str = "cozystack-platform";
const VARIANTS: [&str; 4] = ["default", "isp-full", "isp-full-generic", "isp-hosted"];

/// Releases, as namespace and name.
type Wave = &'static [(&'static str, &'static str)];
const ROOT: Wave = &[("cozy-system", PLATFORM)];
const NETWORK: Wave = &[("cozy-cilium", "cilium"), ("cozy-kubeovn", "kubeovn")];
const SYSTEM: Wave = &[
    ("cozy-linstor", "linstor"),
    ("cozy-metallb", "metallb"),
    ("cozy-system", "cozystack-api"),
];

enum Step {
    Pause,
    Hold(&'static str),
    Define(&'static [&'static str]),
    Source,
    AwaitPackage,
    /// Packages appear, not Ready and without releases.
    Announce(&'static [Wave]),
    /// Their releases appear, which is all that a Ready Package means.
    Start(Wave),
    Finish(Wave),
    RefuseMetalLb,
    AdmitMetalLb,
    RootTenant,
}

const STEPS: &[Step] = &[
    Step::Hold("crds"),
    Step::Define(&["Package", "PackageSource", "HelmRelease"]),
    Step::Source,
    Step::AwaitPackage,
    Step::Start(ROOT),
    Step::Announce(&[NETWORK, SYSTEM]),
    Step::Finish(ROOT),
    Step::Start(NETWORK),
    Step::Finish(NETWORK),
    Step::Pause,
    Step::Pause,
    Step::Start(SYSTEM),
    Step::RefuseMetalLb,
    Step::Define(&[
        "LinstorSatelliteConfiguration",
        "IPAddressPool",
        "L2Advertisement",
        "BGPAdvertisement",
        "BGPPeer",
    ]),
    Step::Finish(SYSTEM),
    Step::Hold("webhook"),
    Step::AdmitMetalLb,
    Step::Define(&["Tenant"]),
    Step::Hold("tenant"),
    Step::RootTenant,
];

pub fn advance(api: &Api) -> Result<()> {
    let position = api
        .get(PROGRESS)?
        .and_then(|progress| progress["data"]["step"].as_str()?.parse().ok())
        .unwrap_or(0);
    match STEPS.get(position) {
        Some(step) if take(api, step)? => {
            api.apply(
                PROGRESS,
                json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"step": (position + 1).to_string()}}),
            )?;
        }
        Some(_) => {}
        None => {
            if !held("services") {
                serve_tenant(api)?;
            }
            // The platform is up, and this goes on for as long as the scenario does.
            sleep(Duration::from_secs(2));
        }
    }
    Ok(())
}

/// Whether the step is over.
fn take(api: &Api, step: &Step) -> Result<bool> {
    match step {
        Step::Pause => {}
        Step::Hold(name) => return Ok(!held(name)),
        Step::Define(names) => names.iter().try_for_each(|name| kinds::define(api, name))?,
        Step::Source => Object::new("PackageSource", None, &format!("cozystack.{PLATFORM}"))
            .apply(api, json!({}))?,
        Step::AwaitPackage => {
            let Some(found) = package(PLATFORM).get(api)? else {
                return Ok(false);
            };
            let variant = found["spec"]["variant"].as_str().unwrap_or("default");
            if !VARIANTS.contains(&variant) {
                package(PLATFORM).report(
                    api,
                    false,
                    "VariantNotFound",
                    &format!("Variant {variant} not found"),
                )?;
                return Ok(false);
            }
        }
        Step::Announce(waves) => {
            for (_, name) in waves.concat() {
                package(name).apply(api, json!({"variant": "default"}))?;
                package(name).report(
                    api,
                    false,
                    "DependenciesNotReady",
                    "One or more dependencies are not ready",
                )?;
            }
        }
        Step::Start(wave) => {
            for (namespace, name) in *wave {
                start(api, namespace, name)?;
                package(name).report(
                    api,
                    true,
                    "ReconciliationSucceeded",
                    "reconciliation succeeded",
                )?;
            }
        }
        Step::Finish(wave) => {
            let finished = wave
                .iter()
                .map(|(namespace, name)| finish(api, namespace, name))
                .collect::<Result<Vec<_>>>()?;
            return Ok(!finished.contains(&false));
        }
        Step::RefuseMetalLb => {
            let webhook = json!({
                "name": "ipaddresspoolvalidationwebhook.metallb.io",
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "clientConfig": {"service": {"namespace": "cozy-metallb", "name": "metallb-webhook-service"}},
                "rules": [{"apiGroups": ["metallb.io"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["*"]}],
            });
            let kind = "ValidatingWebhookConfiguration";
            api.apply(
                WEBHOOK,
                json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "webhooks": [webhook]}),
            )?;
        }
        Step::AdmitMetalLb => api.delete(WEBHOOK)?,
        Step::RootTenant => {
            start(api, "tenant-root", "tenant-root")?;
            let spec =
                json!({"ingress": false, "monitoring": false, "etcd": false, "seaweedfs": false});
            root_tenant().apply(api, spec)?;
            let token =
                json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"token": "stand-in"}});
            api.apply("/api/v1/namespaces/tenant-root/secrets/tenant-root", token)?;
        }
    }
    Ok(true)
}

/// Each service that the root tenant turns on is one more release.
fn serve_tenant(api: &Api) -> Result<()> {
    let Some(tenant) = root_tenant().get(api)? else {
        return Ok(());
    };
    let releases =
        api.list("/apis/helm.toolkit.fluxcd.io/v2/namespaces/tenant-root/helmreleases")?;
    for service in ["ingress", "monitoring", "etcd", "seaweedfs"] {
        if tenant["spec"][service] == true
            && !releases.iter().any(|release| api::name(release) == service)
        {
            start(api, "tenant-root", service)?;
        }
    }
    for release in releases.iter().filter(|release| !holds(release, "Ready")) {
        finish(api, "tenant-root", api::name(release))?;
    }
    Ok(())
}

fn start(api: &Api, namespace: &str, name: &str) -> Result<()> {
    api.apply(
        &format!("/api/v1/namespaces/{namespace}"),
        json!({"apiVersion": "v1", "kind": "Namespace"}),
    )?;
    release(namespace, name).apply(api, json!({"interval": "5m"}))
}

fn finish(api: &Api, namespace: &str, name: &str) -> Result<bool> {
    let obstacle = obstacle(api, name)?;
    let (reason, message) = match obstacle {
        Some(why) => (
            "InstallFailed",
            format!("Helm install failed for release {namespace}/{name}: {why}"),
        ),
        None => (
            "InstallSucceeded",
            format!("Helm install succeeded for release {namespace}/{name}.v1"),
        ),
    };
    release(namespace, name).report(api, obstacle.is_none(), reason, &message)?;
    Ok(obstacle.is_none())
}

fn obstacle(api: &Api, release: &str) -> Result<Option<&'static str>> {
    Ok(match release {
        _ if held(release) => Some("context deadline exceeded"),
        "cilium" => {
            let url = api_for_cni(api)?.unwrap_or_default();
            let Some((host, port)) = url
                .strip_prefix("https://")
                .and_then(|address| address.split_once(':'))
            else {
                return Ok(Some("no address for the API server"));
            };
            cni::install(api, host, port)?;
            // As with Helm, the release has no verdict while it waits for its pods.
            cni::check(api)?;
            None
        }
        "monitoring" | "etcd" | "seaweedfs" => {
            let is_default = |class: &Value| {
                class["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"]
                    == "true"
            };
            let classes = api.list("/apis/storage.k8s.io/v1/storageclasses")?;
            if classes.iter().any(is_default) {
                None
            } else {
                Some("no default StorageClass")
            }
        }
        _ => None,
    })
}

/// Where Cilium looks for the API: in the ConfigMap if there is one, else in the Package.
fn api_for_cni(api: &Api) -> Result<Option<String>> {
    let config_map = api
        .get("/api/v1/namespaces/cozy-system/configmaps/cozystack")?
        .unwrap_or_default();
    let platform = package(PLATFORM).get(api)?.unwrap_or_default();
    let published =
        &platform["spec"]["components"]["platform"]["values"]["publishing"]["apiServerEndpoint"];
    Ok(config_map["data"]["api-server-endpoint"]
        .as_str()
        .or(published.as_str())
        .map(String::from))
}

fn package(name: &str) -> Object {
    Object::new("Package", None, &format!("cozystack.{name}"))
}

fn release(namespace: &str, name: &str) -> Object {
    Object::new("HelmRelease", Some(namespace), name)
}

fn root_tenant() -> Object {
    Object::new("Tenant", Some("tenant-root"), "root")
}
