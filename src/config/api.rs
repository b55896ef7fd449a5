//! The section `api`.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::values::{Address, Endpoint, HostName, Word};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Api {
    /// A name or load balancer in front of the servers, for kubeconfigs. Default: `vip`, else the
    /// first server.
    pub endpoint: Option<Endpoint>,
    /// A free address on the servers' network, which kube-vip moves to a server that is up.
    pub vip: Option<Address>,
    /// The interface for `vip`. Default: the one on its network, if the servers' static networks
    /// show it, else the one with the default route.
    pub vip_interface: Option<Word>,
    /// The port that servers listen on; the next one is taken too. Default: 6443.
    pub port: Option<NonZeroU16>,
    /// More names and addresses for the API's certificate.
    pub tls_sans: Vec<HostName>,
}

impl Api {
    pub const DEFAULT_PORT: u16 = 6443;

    pub fn port(&self) -> u16 {
        self.port.map_or(Self::DEFAULT_PORT, NonZeroU16::get)
    }
}
