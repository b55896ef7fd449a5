//! The section `load_balancer`.

use std::fmt::{self, Display};
use std::num::NonZeroU32;

use anyhow::Result;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::{Address, Cidr, not_a};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadBalancer {
    /// Addresses that nothing else uses.
    pub addresses: Vec<AddressRange>,
    /// Announces them to routers. Default: ARP on the nodes' own network.
    pub bgp: Option<Bgp>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bgp {
    /// The cluster's AS number.
    pub asn: NonZeroU32,
    /// The routers.
    pub peers: Vec<Peer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peer {
    /// The router's address.
    pub address: Address,
    /// The router's AS number.
    pub asn: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub first: Address,
    pub last: Address,
}

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

impl Span {
    pub fn of(network: Cidr) -> Self {
        Self {
            first: Address(network.network()),
            last: Address(network.broadcast()),
        }
    }

    /// The network that has just these addresses.
    pub fn as_network(&self) -> Option<Ipv4Net> {
        let length = (self.first.to_bits() ^ self.last.to_bits()).leading_zeros();
        let network = Ipv4Net::new_assert(*self.first, length as u8).trunc();
        if Self::of(Cidr(network)) == *self {
            Some(network)
        } else {
            None
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

checked!(
    /// An address, a network, or `FIRST-LAST`.
    AddressRange(Span) = parse_address_range
);

fn parse_address_range(text: &str) -> Result<Span, Refusal> {
    if text.contains('/') {
        return text.parse().map(Span::of);
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let span = Span {
        first: first.parse()?,
        last: last.parse()?,
    };
    if span.first <= span.last {
        Ok(span)
    } else {
        Err(not_a("a range", text, "put the lower address first"))
    }
}
