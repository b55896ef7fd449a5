//! The order in which a platform comes up, with the gaps that mislead whoever waits for it.

use std::process;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::graph::Graph;
use super::kinds::{self, Object};
use super::{cni, flux, issuers, policy, satellites, source};
use crate::api::{self, Api, holds};
use crate::system::held;

/// The position in `STEPS` lives in the cluster, so that a new pod can go on from it.
const PROGRESS: &str = "/api/v1/namespaces/kube-system/configmaps/standin-operator";
const RENDERED: &str = "/api/v1/namespaces/kube-system/configmaps/standin-rendered";
const WEBHOOK: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/metallb-webhook-configuration";
const TENANT_API: &str = "/apis/apiregistration.k8s.io/v1/apiservices/v1alpha1.apps.cozystack.io";
const GATEWAY_CRD: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gateways.gateway.networking.k8s.io";
const PLATFORM: &str = "cozystack-platform";
const VARIANTS: [&str; 4] = ["default", "isp-full", "isp-full-generic", "isp-hosted"];

/// A package, a namespace of its, and its releases there. Other packages appear only if they would
/// wait for ever.
type Part = (&'static str, &'static str, &'static [&'static str]);
type Wave = &'static [Part];
const ROOT: Wave = &[(PLATFORM, "cozy-system", &[PLATFORM])];
const NETWORK: Wave = &[
    ("networking", "cozy-cilium", &["cilium"]),
    ("networking", "cozy-kubeovn", &["kubeovn"]),
];
const SYSTEM: Wave = &[
    ("cert-manager", "cozy-cert-manager", &[]),
    ("linstor", "cozy-linstor", &["linstor"]),
    ("metallb", "cozy-metallb", &["metallb"]),
    ("cozystack-engine", "cozy-system", &["cozystack-api"]),
];

enum Step {
    Pause,
    Hold(&'static str),
    Define(&'static [&'static str]),
    Source,
    AwaitPackage,
    AwaitSource,
    /// Packages appear, not Ready and without releases.
    Announce(&'static [Wave]),
    /// Their releases appear, which is all that a Ready Package means.
    Start(Wave),
    Finish(Wave),
    /// MetalLB's webhook and the tenants' aggregated API are registered before they answer. The
    /// second breaks every client's discovery.
    BeginOutage,
    EndOutage,
    RootTenant,
}

const STEPS: &[Step] = &[
    Step::Hold("crds"),
    Step::Define(&[
        "Package",
        "PackageSource",
        "HelmRelease",
        "CiliumNode",
        "CiliumClusterwideNetworkPolicy",
    ]),
    Step::Source,
    Step::AwaitPackage,
    Step::AwaitSource,
    Step::Start(ROOT),
    Step::Announce(&[NETWORK, SYSTEM]),
    Step::Finish(ROOT),
    Step::Start(NETWORK),
    Step::Finish(NETWORK),
    Step::Pause,
    Step::Pause,
    Step::Start(SYSTEM),
    Step::BeginOutage,
    Step::Define(&[
        "LinstorSatelliteConfiguration",
        "LinstorSatellite",
        "IPAddressPool",
        "L2Advertisement",
        "BGPAdvertisement",
        "BGPPeer",
    ]),
    Step::Finish(SYSTEM),
    Step::Hold("webhook"),
    Step::EndOutage,
    Step::Define(&["Tenant"]),
    Step::Hold("tenant"),
    Step::RootTenant,
];

pub fn advance(api: &Api) -> Result<()> {
    let position = api
        .get(PROGRESS)?
        .and_then(|progress| progress["data"]["step"].as_str()?.parse().ok())
        .unwrap_or(0);
    satellites::reconcile(api)?;
    issuers::reconcile(api)?;
    match STEPS.get(position) {
        Some(step) if take(api, step)? => {
            api.apply(
                PROGRESS,
                json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"step": (position + 1).to_string()}}),
            )?;
            // As after a reboot or a lost lease. It would show nothing if Flux were untouched.
            if matches!(step, Step::AwaitPackage) && flux::was_changed(api)? {
                process::exit(1);
            }
        }
        Some(_) => {}
        None => {
            upgrade_platform(api)?;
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
            api.apply(
                "/api/v1/namespaces/cozy-system/configmaps/cozystack-version",
                json!({"apiVersion": "v1", "kind": "ConfigMap"}),
            )?;
            let graph = installed(api)?;
            let mut names = graph.stuck();
            for (name, namespace, _) in waves.concat() {
                if graph.has(name) {
                    names.insert(name);
                    make_namespace(api, namespace)?;
                }
            }
            for name in names {
                package(name).apply(api, json!({"variant": "default"}))?;
                package(name).report(
                    api,
                    false,
                    "DependenciesNotReady",
                    "One or more dependencies are not ready",
                )?;
            }
        }
        Step::AwaitSource => return Ok(!source::is_awaited(api)?),
        Step::Start(wave) => {
            for (name, namespace, releases) in able_to_start(api, wave)? {
                for release in releases {
                    start(api, namespace, release)?;
                }
                package(name).report(
                    api,
                    true,
                    "ReconciliationSucceeded",
                    "reconciliation succeeded",
                )?;
            }
        }
        Step::Finish(wave) => {
            let mut is_over = true;
            for (_, namespace, releases) in able_to_start(api, wave)? {
                for release in releases {
                    is_over &= finish(api, namespace, release)?;
                }
            }
            return Ok(is_over);
        }
        Step::BeginOutage => {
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
            let spec = json!({
                "group": "apps.cozystack.io",
                "version": "v1alpha1",
                "service": {"namespace": "cozy-system", "name": "cozystack-api"},
                "groupPriorityMinimum": 1000,
                "versionPriority": 15,
            });
            api.apply(
                TENANT_API,
                json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "spec": spec}),
            )?;
        }
        Step::EndOutage => {
            api.delete(WEBHOOK)?;
            api.delete(TENANT_API)?;
        }
        Step::RootTenant => {
            start(api, "tenant-root", "tenant-root")?;
            let spec =
                json!({"ingress": false, "monitoring": false, "etcd": false, "seaweedfs": false});
            root_tenant().apply(api, spec)?;
            root_tenant().forget_managers(api)?;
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

fn platform_values(api: &Api) -> Result<Value> {
    let platform = package(PLATFORM).get(api)?.unwrap_or_default();
    Ok(platform["spec"]["components"]["platform"]["values"].clone())
}

fn installed(api: &Api) -> Result<Graph> {
    Ok(Graph::installed_by(&platform_values(api)?))
}

fn able_to_start(api: &Api, wave: Wave) -> Result<Vec<Part>> {
    let graph = installed(api)?;
    let (mut parts, stuck) = (wave.to_vec(), graph.stuck());
    parts.retain(|(name, ..)| *name == PLATFORM || graph.has(name) && !stuck.contains(name));
    Ok(parts)
}

fn make_namespace(api: &Api, name: &str) -> Result<()> {
    api.apply(
        &format!("/api/v1/namespaces/{name}"),
        json!({"apiVersion": "v1", "kind": "Namespace"}),
    )
}

fn start(api: &Api, namespace: &str, name: &str) -> Result<()> {
    make_namespace(api, namespace)?;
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
        PLATFORM if !flux::reaches_the_api(api)? => Some("the proxy does not reach the API server"),
        "cilium" if api.get(GATEWAY_CRD)?.is_some() => {
            Some("the Gateway API's CRDs belong to another release")
        }
        "cilium" => {
            if !install_cni(api)? {
                return Ok(Some("no address for the API server"));
            }
            // As with Helm, the release has no verdict while it waits for its pods.
            cni::check(api)?;
            policy::install(api)?;
            None
        }
        "monitoring" | "etcd" | "seaweedfs" => obstacle_to_service(api, release)?,
        _ => None,
    })
}

fn obstacle_to_service(api: &Api, service: &str) -> Result<Option<&'static str>> {
    let classes = api.list("/apis/storage.k8s.io/v1/storageclasses")?;
    let Some(default) = classes.iter().find(|class| {
        class["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"] == "true"
    }) else {
        return Ok(Some("no default StorageClass"));
    };
    let hosts = if default["provisioner"] == "linstor.csi.linbit.com" {
        let mut satellites = api.list("/apis/piraeus.io/v1/linstorsatellites")?;
        satellites.retain(|found| {
            holds(found, "Configured") && found["spec"]["storagePools"][0].is_object()
        });
        satellites.len()
    } else {
        api.list("/api/v1/nodes")?.len()
    };
    let has_replicated = classes.iter().any(|class| api::name(class) == "replicated");
    let ingress = release("tenant-root", "ingress")
        .get(api)?
        .unwrap_or_default();
    Ok(match service {
        _ if hosts == 0 => Some("no node has a pool that is up"),
        "monitoring" if !has_replicated => Some("storageclass \"replicated\" not found"),
        "seaweedfs" if !holds(&ingress, "Ready") => Some("dependency 'ingress' is not ready"),
        "seaweedfs" if hosts < 2 => Some("no node matches the pods' anti-affinity rules"),
        _ => None,
    })
}

/// Whether it has an address for the API.
fn install_cni(api: &Api) -> Result<bool> {
    let url = api_for_cni(api)?.unwrap_or_default();
    let address = url.strip_prefix("https://");
    let Some((host, port)) = address.and_then(|address| address.split_once(':')) else {
        return Ok(false);
    };
    cni::install(api, host, port)?;
    Ok(true)
}

/// Flux renders the platform's chart again only when its values change, or when it is told to.
fn upgrade_platform(api: &Api) -> Result<()> {
    let platform = package(PLATFORM).get(api)?.unwrap_or_default();
    let chart = release("cozy-system", PLATFORM)
        .get(api)?
        .unwrap_or_default();
    let cause = format!(
        "{} {}",
        platform["metadata"]["generation"],
        chart["metadata"]["annotations"]["reconcile.fluxcd.io/forceAt"]
    );
    if api.get(RENDERED)?.unwrap_or_default()["data"]["cause"] == cause {
        return Ok(());
    }
    install_cni(api)?;
    let record = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"cause": cause}});
    api.apply(RENDERED, record)
}

/// Where Cilium looks for the API: on Talos at its balancer, else in the ConfigMap if there is one,
/// else in the Package. The other variants have no Cilium.
fn api_for_cni(api: &Api) -> Result<Option<String>> {
    let platform = package(PLATFORM).get(api)?.unwrap_or_default();
    match platform["spec"]["variant"].as_str() {
        Some("isp-full-generic") => {}
        Some("isp-full") => return Ok(Some("https://localhost:7445".into())),
        _ => return Ok(None),
    }
    let config_map = api
        .get("/api/v1/namespaces/cozy-system/configmaps/cozystack")?
        .unwrap_or_default();
    let values = platform_values(api)?;
    Ok(config_map["data"]["api-server-endpoint"]
        .as_str()
        .or(values["publishing"]["apiServerEndpoint"].as_str())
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
