//! Flux's Deployment, which the operator applies by force at each start. It has no pods here.

use std::env;
use std::net::IpAddr;

use anyhow::Result;
use serde_json::json;

use crate::api::{Api, items};

const NAMESPACE: &str = "/api/v1/namespaces/cozy-fluxcd";
const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/cozy-fluxcd/deployments/flux";

pub fn install(api: &Api) -> Result<()> {
    api.apply(NAMESPACE, json!({"apiVersion": "v1", "kind": "Namespace"}))?;
    let container = json!({
        "name": "source-controller",
        "image": "ghcr.io/fluxcd/source-controller",
        "env": [{"name": "NO_PROXY", "value": ".svc"}],
    });
    let labels = json!({"app": "flux"});
    let spec = json!({
        "replicas": 0,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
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
