//! Stand-ins for Cozystack's programs. Each runs in a pod on the host network, and dials the
//! address that it was given.
//!
//! The steps that can be [held](crate::system::held) are `hook` (Helm's pre-install Job), `crds`,
//! `webhook` (MetalLB's), `tenant`, `drbd`, `acme`, and any release, which then reports a failure.

mod cni;
mod flux;
mod graph;
mod issuers;
mod kinds;
mod operator;
mod policy;
mod satellites;
mod source;

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::api::Api;
use crate::system;

pub fn run(args: &[&str]) -> Result<()> {
    let api = Api::in_pod()?;
    system::log("info", format!("using the API at {}", api.url()));
    match args {
        ["hook"] => system::retry("info", "labelling the namespace", || label_namespace(&api)),
        ["operator", flags @ ..] => {
            install_flux(&api, source::spec(flags).as_ref())?;
            repeat(1, || operator::advance(&api))
        }
        ["source"] => repeat(2, || source::reconcile(&api)),
        ["cni", node] => {
            let mut firewall = policy::Firewall::default();
            repeat(3, || {
                policy::announce(&api, node)?;
                cni::connect(&api, node)?;
                firewall.enforce(&api)
            })
        }
        _ => bail!("the stand-in for Cozystack knows `hook`, `operator`, `source` and `cni NODE`"),
    }
    Ok(())
}

/// The real operator exits on any error. This one spares a booting node the kubelet's back-off.
fn install_flux(api: &Api, source: Option<&Value>) -> Result<()> {
    system::retry("error", "installing Flux", || {
        match flux::install(api, source) {
            Err(error) if !error.to_string().contains("is invalid") => Err(error),
            verdict => Ok(verdict),
        }
    })
    .context("failed to install Flux")
}

/// Like the real hook, this never succeeds unless the caller has made the namespace.
fn label_namespace(api: &Api) -> Result<()> {
    ensure!(!system::held("hook"), "held");
    let labels = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    api.merge(
        "/api/v1/namespaces/cozy-system",
        json!({"metadata": {"labels": labels}}),
    )
}

fn repeat(seconds: u64, mut step: impl FnMut() -> Result<()>) -> ! {
    loop {
        system::retry("error", "reconciling", &mut step);
        sleep(Duration::from_secs(seconds));
    }
}
