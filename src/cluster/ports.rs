//! The API's two ports, against the others that a server listens on.

use std::ops::RangeInclusive;

use crate::base::yaml::Report;
use crate::config::Config;

const TAKEN: [(RangeInclusive<u16>, &str); 9] = [
    (22..=22, "SSH"),
    (2379..=2382, "etcd"),
    (3366..=3367, "LINSTOR"),
    (4240..=4240, "Cilium"),
    (6641..=6644, "OVN"),
    (10010..=10010, "containerd"),
    (10248..=10250, "Kubernetes"),
    (10257..=10259, "Kubernetes"),
    (10660..=10661, "Kube-OVN"),
];
/// From which ports are handed out as they are needed.
const POOLS: [(RangeInclusive<u16>, &str); 2] = [
    (7000..=7999, "a DRBD volume"),
    (30000..=32767, "a NodePort Service"),
];

pub(super) fn check(config: &Config, report: &mut Report) {
    let hint = "leave it out to get 6443; servers take the next port too";
    let port = config.api.port();
    let Some(next) = port.checked_add(1) else {
        return report.error("api.port", "no port comes after this one", hint);
    };
    let user_among = |users: &[(RangeInclusive<u16>, &'static str)]| {
        [port, next].into_iter().find_map(|port| {
            let (_, user) = users.iter().find(|(ports, _)| ports.contains(&port))?;
            Some((port, *user))
        })
    };
    if let Some((port, user)) = user_among(&TAKEN) {
        report.error(
            "api.port",
            format!("{user} has port {port} on a server"),
            hint,
        );
    } else if let Some((port, user)) = user_among(&POOLS) {
        report.warn("api.port", format!("{user} may be given port {port}"), hint);
    } else if matches!(port, 80 | 443)
        && (!config.cozystack.external_ips.is_empty() || config.cozystack.ingress_on_servers)
    {
        let message = format!("the ingress takes port {port} on the nodes that it listens on");
        report.warn("api.port", message, hint);
    }
}
