//! The ports that a network in front of the nodes must let through.

use crate::cluster::Cluster;
use crate::engine;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Party {
    Servers,
    Nodes,
    Admins,
    Anyone,
    Routers,
}

pub struct Port {
    pub protocol: &'static str,
    pub first: u16,
    pub last: u16,
    pub from: Party,
    pub to: Party,
    pub purpose: &'static str,
}

impl Port {
    pub fn describe(&self) -> String {
        match (self.protocol, self.first == self.last) {
            ("icmp", _) => "icmp".into(),
            (protocol, true) => format!("{}/{protocol}", self.first),
            (protocol, false) => format!("{}-{}/{protocol}", self.first, self.last),
        }
    }
}

pub fn table(cluster: &Cluster) -> Vec<Port> {
    use Party::{Admins, Anyone, Nodes, Routers, Servers};
    let api = cluster.config.api.port();
    let mut rows = vec![
        ("tcp", 22, 22, Admins, Nodes, "SSH"),
        ("tcp", api, api, Admins, Servers, "Kubernetes API"),
        ("tcp", 80, 80, Anyone, Nodes, "ingress"),
        ("tcp", 443, 443, Anyone, Nodes, "ingress"),
        (
            "tcp",
            api,
            api,
            Nodes,
            Servers,
            "Kubernetes API and joining",
        ),
        ("tcp", 2379, 2380, Servers, Servers, "etcd and founding"),
        ("tcp", 6641, 6642, Nodes, Servers, "OVN databases"),
        ("tcp", 6643, 6644, Servers, Servers, "OVN replication"),
        ("udp", 6081, 6081, Nodes, Nodes, "Geneve"),
        ("tcp", 10250, 10250, Nodes, Nodes, "kubelet"),
        ("tcp", 4240, 4240, Nodes, Nodes, "Cilium health"),
        ("icmp", 0, 0, Nodes, Nodes, "Cilium health"),
        ("tcp", 3366, 3367, Nodes, Nodes, "LINSTOR satellites"),
        ("tcp", 7000, 7999, Nodes, Nodes, "DRBD and MetalLB"),
        ("udp", 7946, 7946, Nodes, Nodes, "MetalLB"),
        ("tcp", 9100, 9999, Nodes, Nodes, "Flux, Cilium and metrics"),
        ("tcp", 10660, 10665, Nodes, Nodes, "Kube-OVN metrics"),
        ("tcp", 19443, 19443, Servers, Nodes, "MetalLB webhook"),
    ];
    let facts = engine::of(&cluster.config).facts();
    let joining = facts.join_port;
    if joining != api {
        rows.push(("tcp", joining, joining, Nodes, Servers, "joining"));
    }
    if let Some(port) = facts.image_sharing_port {
        rows.push(("tcp", port, port, Nodes, Nodes, "embedded registry peers"));
        rows.push(("tcp", joining, joining, Nodes, Nodes, "embedded registry"));
    }
    if cluster
        .config
        .load_balancer
        .as_ref()
        .is_some_and(|balancer| balancer.bgp.is_some())
    {
        rows.push(("tcp", 179, 179, Nodes, Routers, "BGP"));
    }
    rows.into_iter()
        .map(|(protocol, first, last, from, to, purpose)| Port {
            protocol,
            first,
            last,
            from,
            to,
            purpose,
        })
        .collect()
}
