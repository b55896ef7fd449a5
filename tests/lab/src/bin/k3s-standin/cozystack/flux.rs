//! Flux's Deployment, which the operator applies by force at each start. It has a pod only
//! where there is a [source](super::source) to fetch.

use std::env;
use std::net::IpAddr;

use anyhow::Result;
use serde_json::{Value, json};

use super::{cni, source};
use crate::api::{Api, items};

const NAMESPACE: &str = "/api/v1/namespaces/cozy-fluxcd";
const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/cozy-fluxcd/deployments/flux";

pub fn install(api: &Api, source: Option<&Value>) -> Result<()> {
    let privileged = json!({"labels": {"pod-security.kubernetes.io/enforce": "privileged"}});
    api.apply(
        NAMESPACE,
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": privileged}),
    )?;
    if let Some(spec) = source {
        cni::make_admin(api, "cozy-fluxcd")?;
        source::replace(api, spec)?;
    }
    let mut variables = vec![json!({"name": "NO_PROXY", "value": ".svc"})];
    for name in ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"] {
        variables.push(json!({"name": name, "value": env::var(name)?}));
    }
    let container = json!({
        "name": "source-controller",
        "image": cni::IMAGE,
        "args": ["source"],
        "env": variables,
    });
    let pod = json!({
        "hostNetwork": true,
        "tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists"}],
        "containers": [container],
    });
    let labels = json!({"app": "flux"});
    let spec = json!({
        "replicas": u8::from(source.is_some()),
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    });
    api.apply(
        DEPLOYMENT,
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}),
    )
}

pub fn was_changed(api: &Api) -> Result<bool> {
    Ok(api.get(DEPLOYMENT)?.unwrap_or_default()["metadata"]["generation"] != 1)
}

/// Flux dials the API where the operator does. Go sends all but loopback to a proxy.
pub fn reaches_the_api(api: &Api) -> Result<bool> {
    let flux = api.get(DEPLOYMENT)?.unwrap_or_default();
    let variables = items(&flux["spec"]["template"]["spec"]["containers"][0]["env"]);
    let has_proxy = variables.iter().any(|found| found["name"] == "HTTPS_PROXY");
    let host = env::var("KUBERNETES_SERVICE_HOST")?;
    Ok(!has_proxy || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}
