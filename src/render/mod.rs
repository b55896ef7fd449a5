//! From a plan to the files that a machine boots from, in the plainest form that fits.

mod cloud_init;
mod fit;
pub mod ignition;
pub mod user_ignition;
mod weight;

use anyhow::Result;
use serde_json::json;

use crate::cluster::{Cluster, Machine};
use crate::features;
use crate::findings::{Refusal, bad_input};
use crate::profile::Format;
use crate::provider::{Limit, Provider};
use crate::yaml;
pub use fit::{Form, plain};

pub const BESIDE: [&str; 2] = ["meta-data", "network-config"];
/// Their first line, which tells them from the user's own.
pub const MARK: &str = "# Written by cozybake.\n";

pub struct Rendered {
    /// `user-data` or `config.ign`, with its bytes.
    pub main: (&'static str, Vec<u8>),
    /// What user-data cannot carry.
    pub beside: Vec<(&'static str, Vec<u8>)>,
    pub form: Form,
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

pub fn machine(cluster: &Cluster, machine: &Machine, limit: Limit) -> Result<Rendered> {
    let plan = features::plan(cluster, machine)?;
    let written = fit::fit(&plan, limit)?;
    if written.bytes.len() > limit.bytes {
        let Limit { provider, bytes, rule, .. } = limit;
        let message = format!(
            "the file for `{}` is {} bytes at its smallest, and provider `{provider}` has room for {bytes} ({rule})\n{}",
            machine.name,
            written.bytes.len(),
            weight::table(&plan)
        );
        return Err(match provider {
            Provider::Generic => bad_input(message, "name your `provider`: most take more"),
            _ => bad_input(message, "give large manifests by URL, or boot from seed media"),
        });
    }
    let name = match plan.format {
        Format::CloudInit => "user-data",
        Format::Ignition => "config.ign",
    };
    let mut rendered = Rendered { main: (name, written.bytes), beside: Vec::new(), form: written.form };
    if let Some(text) = network_config(machine) {
        let texts = BESIDE.into_iter().zip([meta_data(cluster, machine), text.into()]);
        rendered.beside = texts.map(|(name, text)| (name, [MARK.as_bytes(), &text].concat())).collect();
    }
    Ok(rendered)
}

/// Of the names alone: with a new id, cloud-init would set the machine up again and replace its SSH host keys.
pub fn instance_id(cluster: &Cluster, machine: &Machine) -> String {
    format!("{}-{}", cluster.name(), machine.name)
}

/// NoCloud's `meta-data`.
pub fn meta_data(cluster: &Cluster, machine: &Machine) -> Vec<u8> {
    let hostname = (!machine.is_group).then_some(&machine.name);
    yaml::to_string(&yaml::map(json!({"instance-id": instance_id(cluster, machine), "local-hostname": hostname})))
        .into()
}
