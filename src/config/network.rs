//! The section `network`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::netplan;
use crate::base::values::{Address, Cidr};

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// Each node takes a /24 of it. Default: 10.42.0.0/16.
    pub pod_cidr: Cidr,
    /// Default: the first address of `pod_cidr`.
    pub pod_gateway: Option<Address>,
    /// Default: 10.43.0.0/16.
    pub service_cidr: Cidr,
    /// Kube-OVN's link between nodes and pods. Default: 100.64.0.0/16.
    pub join_cidr: Cidr,
    /// Where the nodes are; firewalls trust these. Default: the /24 of each private server address,
    /// else the address alone.
    pub node_cidrs: Vec<Cidr>,
    /// Gives each node that has an `ip` and a `mac` that address statically, with this prefix
    /// length.
    pub prefix: Option<u8>,
    /// The default route of static addresses.
    pub gateway: Option<Address>,
    /// The name servers of static addresses.
    pub dns: Vec<Address>,
    /// In place of `prefix`: the netplan of every machine that has no `network`, inline or as the
    /// path of a file. A subnet among its `addresses`, such as 10.0.0.0/24, stands for each node's
    /// own address there.
    pub layout: Option<netplan::Source>,
}

impl Default for Network {
    fn default() -> Self {
        let range = |a, b| Cidr(ipnet::Ipv4Net::new_assert([a, b, 0, 0].into(), 16));
        Self {
            pod_cidr: range(10, 42),
            pod_gateway: None,
            service_cidr: range(10, 43),
            join_cidr: range(100, 64),
            node_cidrs: Vec::new(),
            prefix: None,
            gateway: None,
            dns: Vec::new(),
            layout: None,
        }
    }
}

impl Network {
    /// The ranges inside the cluster, each with its key.
    pub fn cluster_ranges(&self) -> [(&'static str, Cidr); 3] {
        [
            ("pod_cidr", self.pod_cidr),
            ("service_cidr", self.service_cidr),
            ("join_cidr", self.join_cidr),
        ]
    }
}
