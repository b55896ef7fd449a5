//! From a plan to the files that a machine boots from, in the plainest form that fits.

mod cloud_init;
mod fit;
pub mod ignition;
pub mod payload;
mod too_large;

use anyhow::Result;
use serde_json::json;

use crate::base::findings::Refusal;
use crate::base::values::Sha256;
use crate::base::yaml;
use crate::catalog::profile::Format;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::features;
use crate::features::payload::Source;
use crate::plan::Plan;
use fit::Written;
use payload::Payload;

pub use fit::{Form, plain};

/// Left free in the module's user-data: the real URL is longer than its placeholder, and Terraform's gzip is weaker.
const MODULE_RESERVE: usize = 1024;

const PLACEHOLDER_FOLDER: &str = "https://bucket.invalid";

/// How a machine's files get to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Seed media and network boot, which carry everything, in the plain form.
    Medium,
    /// The provider's user-data, and a payload if there is a `payload.url`.
    UserData,
    /// The provider's user-data, and a payload in the Terraform module's bucket.
    Bucket,
}

pub const BESIDE: [&str; 2] = ["meta-data", "network-config"];
/// Their first line, which tells them from the user's own.
pub const MARK: &str = "# Written by cozybake.\n";

pub struct Rendered {
    /// `user-data` or `config.ign`, with its bytes.
    pub main: (&'static str, Vec<u8>),
    /// What user-data cannot carry.
    pub beside: Vec<(&'static str, Vec<u8>)>,
    pub payload: Option<Payload>,
    pub form: Form,
    /// What the provider will count.
    pub size: usize,
}

impl Rendered {
    pub fn files(&self) -> impl Iterator<Item = &(&'static str, Vec<u8>)> {
        std::iter::once(&self.main).chain(&self.beside)
    }
}

/// For whoever delivers the main file alone.
pub fn what_is_lost(machine: &Machine) -> Option<Refusal> {
    let message = format!("`{}` has a static network, which user-data cannot carry", machine.name);
    let hint =
        "deliver `network-config` and `meta-data` too: `cozybake iso` and `cozybake render --all -o DIR` write them";
    network_config(machine).map(|_| Refusal::new(message, hint))
}

fn network_config(machine: &Machine) -> Option<String> {
    machine.static_network.as_ref()?.network_config(machine.profile.network)
}

pub fn machine(cluster: &Cluster, machine: &Machine, route: Route) -> Result<Rendered> {
    let mut plan = features::plan(cluster, machine)?;
    let mut payload = None;
    if let Some((source, moved)) = move_to_payload(cluster, &plan, route)? {
        plan = features::payload::loader_plan(cluster, machine, &source)?;
        payload = Some(moved);
    }

    let mut limit = cluster.limit();
    let written = match route {
        Route::Medium => Written::new(Form::Plain, plain(&plan)?),
        Route::UserData => fit::fit(&plan, limit)?,
        Route::Bucket => {
            limit.bytes = limit.bytes.saturating_sub(MODULE_RESERVE);
            fit::fit_template(&plan, limit)?
        }
    };
    let Written { form, bytes, size } = written;
    if route != Route::Medium && size > limit.bytes {
        let remedy = too_large::remedy(cluster, machine, payload.is_some());
        return Err(too_large::error(&machine.name, size, limit, &plan, remedy));
    }

    let name = match plan.format {
        Format::CloudInit => "user-data",
        Format::Ignition => "config.ign",
    };
    let mut beside = Vec::new();
    if let Some(text) = network_config(machine) {
        let texts = BESIDE.into_iter().zip([meta_data(cluster, machine), text.into()]);
        beside = texts.map(|(name, text)| (name, [MARK.as_bytes(), &text].concat())).collect();
    }
    Ok(Rendered { main: (name, bytes), beside, payload, form, size })
}

/// Nothing, where the machine's one file carries the whole plan.
fn move_to_payload(cluster: &Cluster, plan: &Plan, route: Route) -> Result<Option<(Source, Payload)>> {
    let (folder, needs_role) = match (route, &cluster.config.payload.url) {
        (Route::Medium, _) | (Route::UserData, None) => return Ok(None),
        (Route::UserData, Some(url)) => (url.as_str(), url.is_s3()),
        (Route::Bucket, _) => (PLACEHOLDER_FOLDER, cluster.config.provider == Provider::Aws),
    };
    let payload = payload::write(plan)?;
    let source = Source { url: format!("{folder}/{}", payload.sha256), sha256: payload.sha256.clone(), needs_role };
    Ok(Some((source, payload)))
}

/// What the module replaces with the object's real URL.
pub fn placeholder_url(payload: &Sha256) -> String {
    format!("{PLACEHOLDER_FOLDER}/{payload}")
}

/// Of the names alone: with a new id, cloud-init would set the machine up again and replace its SSH host keys.
pub fn instance_id(cluster: &Cluster, machine: &Machine) -> String {
    format!("{}-{}", cluster.name(), machine.name)
}

/// NoCloud's `meta-data`.
pub fn meta_data(cluster: &Cluster, machine: &Machine) -> Vec<u8> {
    let hostname = machine.host_name();
    yaml::to_string(&yaml::map(json!({"instance-id": instance_id(cluster, machine), "local-hostname": hostname})))
        .into()
}
