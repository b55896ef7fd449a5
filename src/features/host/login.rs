//! Whether anybody can log in to a machine with what its own files say.

use crate::base::findings::{Finding, Findings, Refusal};
use crate::catalog::profile::Format;
use crate::cluster::{Cluster, Machine};
use crate::features::Inputs;

/// By a key or a password. A key that the provider adds at launch is not known here.
pub fn has_way_in(cluster: &Cluster, inputs: &Inputs, machine: &Machine) -> bool {
    let by_own_config = match machine.profile.format {
        Format::CloudInit => inputs.cloud_config.gives_a_way_in(),
        Format::Ignition => inputs.ignition.give_a_way_in(),
    };
    !cluster.config.ssh_authorized_keys.is_empty()
        || by_own_config
        || machine.host.files.iter().any(|file| holds_keys(&file.path))
}

pub(super) fn holds_keys(path: &str) -> bool {
    path.ends_with("/.ssh/authorized_keys") || path.contains("/.ssh/authorized_keys.d/")
}

/// For machines that an installer sets up, where no provider adds a key. Empty if each has a way in.
pub fn lock_out_warning<'a>(
    cluster: &Cluster,
    inputs: &Inputs,
    machines: impl IntoIterator<Item = &'a Machine>,
) -> Findings {
    let mut locked = machines
        .into_iter()
        .filter(|machine| !has_way_in(cluster, inputs, machine));
    let mut findings = Findings::default();
    if let Some(first) = locked.next() {
        let others = match locked.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        findings.add(Finding {
            place: None,
            is_error: false,
            refusal: Refusal::new(
                format!(
                    "nobody can log in to `{}`{others}: there is no SSH key and no password",
                    first.name
                ),
                "for a way in, add `ssh_authorized_keys` to the cluster file",
            ),
        });
    }
    findings
}
