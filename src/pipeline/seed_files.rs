//! What cloud-init reads beside user-data, where a seed volume or folder delivers it.

use serde_json::json;

use crate::base::findings::Refusal;
use crate::base::yaml;
use crate::cluster::{Cluster, Machine};

pub const NAMES: [&str; 2] = ["meta-data", "network-config"];

/// Their first line, which tells them from the user's own.
pub const MARK: &str = "# Written by cozybake.\n";

/// For whoever delivers the main file alone.
pub fn lost_without_them(machine: &Machine) -> Option<Refusal> {
    let message = format!(
        "`{}` has a static network, which user-data cannot carry",
        machine.name
    );
    let hint = "deliver `network-config` and `meta-data` too: `cozybake iso` and `cozybake render --all -o DIR` write them";
    network_config(machine).map(|_| Refusal::new(message, hint))
}

fn network_config(machine: &Machine) -> Option<String> {
    machine
        .static_network
        .as_ref()?
        .network_config(machine.profile.network)
}

/// Of the names alone: with a new id, cloud-init would set the machine up again and replace its SSH
/// host keys.
pub fn instance_id(cluster: &Cluster, machine: &Machine) -> String {
    format!("{}-{}", cluster.name(), machine.name)
}

/// NoCloud's `meta-data`.
pub fn meta_data(cluster: &Cluster, machine: &Machine) -> Vec<u8> {
    let hostname = machine.host_name();
    yaml::to_string(&yaml::map(
        json!({"instance-id": instance_id(cluster, machine), "local-hostname": hostname}),
    ))
    .into()
}

/// By name. Only a machine with a static network needs any.
pub(super) fn of(cluster: &Cluster, machine: &Machine) -> Vec<(&'static str, Vec<u8>)> {
    let Some(network) = network_config(machine) else {
        return Vec::new();
    };
    let texts = NAMES
        .into_iter()
        .zip([meta_data(cluster, machine), network.into()]);
    texts
        .map(|(name, text)| (name, [MARK.as_bytes(), &text].concat()))
        .collect()
}
