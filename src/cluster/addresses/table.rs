//! Every IPv4 address that the cluster file names, with its place and its purpose.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

use crate::base::values::{Address, Cidr};
use crate::cluster::{Cluster, Machine, urls};
use crate::config::load_balancer::Span;
use crate::config::netplan::Source;
use crate::network::{Interface, Model};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A node's `ip`.
    Node,
    /// Any other static address of a machine.
    Interface,
    /// One that only has to stay out of the cluster's ranges, such as on the loopback interface.
    Other,
    Vip,
    Pool,
    Public,
    External,
    Endpoint,
    Guarded,
    Gateway,
    Peer,
    /// A server of the site: what it is called, and when nodes need it.
    Server(&'static str, Need),
    /// The network around a static address.
    Network,
    /// Where a static route leads.
    Route,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Always,
    /// Always too, but a Service of the cluster can meet it.
    MayBeService,
    /// Only before the node routes the cluster's ranges.
    FirstBoot,
}

pub struct Entry<'a> {
    pub span: Span,
    pub kind: Kind,
    /// Its dotted path in the cluster file.
    pub at: String,
    pub owner: Option<&'a Machine>,
}

impl Entry<'_> {
    pub fn ip(&self) -> Ipv4Addr {
        *self.span.first
    }
}

/// As the subject of a finding.
impl Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Endpoint => write!(f, "the endpoint ")?,
            Kind::Gateway => write!(f, "the gateway ")?,
            Kind::Peer => write!(f, "the router ")?,
            Kind::Server(noun, _) => write!(f, "the {noun} ")?,
            Kind::Network => write!(f, "the network ")?,
            Kind::Route => write!(f, "the route to ")?,
            _ => {}
        }
        match self.span.as_network() {
            Some(network) if network.prefix_len() == 32 => write!(f, "{}", network.addr()),
            Some(network) => write!(f, "{network}"),
            None => write!(f, "{}", self.span),
        }
    }
}

const NAME_SERVER: Kind = Kind::Server("name server", Need::MayBeService);
const TIME_SERVER: Kind = Kind::Server("time server", Need::Always);

#[derive(Default)]
struct Table<'a> {
    entries: Vec<Entry<'a>>,
    /// Of the entries that are added next.
    owner: Option<&'a Machine>,
}

/// The nodes' own addresses come first, then the floating ones.
pub fn of(cluster: &Cluster) -> Vec<Entry<'_>> {
    let mut table = Table::default();
    for machine in &cluster.machines {
        table.owner = Some(machine);
        table.add_one(Kind::Node, format!("{}.ip", machine.at), machine.ip);
    }
    for machine in &cluster.machines {
        table.owner = Some(machine);
        table.add_machine(cluster, machine);
    }
    table.owner = None;
    table.add_cluster(cluster);
    table.entries
}

impl Table<'_> {
    fn add(&mut self, kind: Kind, at: impl Into<String>, span: Span) {
        self.entries.push(Entry {
            span,
            kind,
            at: at.into(),
            owner: self.owner,
        });
    }

    fn add_one(&mut self, kind: Kind, at: impl Into<String>, ip: Option<Address>) {
        if let Some(ip) = ip {
            self.add(
                kind,
                at,
                Span {
                    first: ip,
                    last: ip,
                },
            );
        }
    }

    fn add_list(&mut self, kind: Kind, at: &str, list: &[impl Display]) {
        for (index, host) in list.iter().enumerate() {
            let ip = address_of(&host.to_string());
            self.add_one(kind, format!("{at}.{index}"), ip);
        }
    }

    fn add_network(&mut self, kind: Kind, at: impl Into<String>, network: IpNet) {
        if let IpNet::V4(network) = network {
            self.add(kind, at, Span::of(Cidr(network)));
        }
    }

    fn add_cluster(&mut self, cluster: &Cluster) {
        let config = &cluster.config;
        self.add_one(Kind::Vip, "api.vip", config.api.vip);
        if let Some(balancer) = &config.load_balancer {
            for (index, range) in balancer.addresses.iter().enumerate() {
                self.add(
                    Kind::Pool,
                    format!("load_balancer.addresses.{index}"),
                    **range,
                );
            }
            let peers = balancer.bgp.iter().flat_map(|bgp| &bgp.peers);
            let peers: Vec<_> = peers.map(|peer| peer.address).collect();
            self.add_list(Kind::Peer, "load_balancer.bgp.peers", &peers);
        }
        if let Some(endpoint) = &config.api.endpoint {
            self.add_one(Kind::Endpoint, "api.endpoint", address_of(endpoint.host()));
        }
        let external = &config.cozystack.external_ips;
        self.add_list(Kind::External, "cozystack.external_ips", external);
        self.add_list(NAME_SERVER, "network.dns", &config.network.dns);
        self.add_list(TIME_SERVER, "host.ntp_servers", &config.host.ntp_servers);
        let guarded = &config.host.metadata_addresses;
        self.add_list(Kind::Guarded, "host.metadata_addresses", guarded);
        if let Some(nfs) = &config.storage.nfs {
            let kind = Kind::Server("NFS server", Need::MayBeService);
            self.add_one(kind, "storage.nfs.server", address_of(&nfs.server));
        }
        for named in urls::all(config) {
            if let Some((noun, need)) = named.server(config) {
                let ip = named.url.host_str().and_then(address_of);
                self.add_one(Kind::Server(noun, need), named.at, ip);
            }
        }
    }

    fn add_machine(&mut self, cluster: &Cluster, machine: &Machine) {
        let at = &machine.at;
        self.add_one(Kind::Public, format!("{at}.public_ip"), machine.public_ip);
        // A machine's lists start with the cluster's.
        let (host, shared) = (&machine.host, &cluster.config.host);
        let own = &host.ntp_servers[shared.ntp_servers.len()..];
        self.add_list(TIME_SERVER, &format!("{at}.host.ntp_servers"), own);
        let own = &host.metadata_addresses[shared.metadata_addresses.len()..];
        self.add_list(Kind::Guarded, &format!("{at}.host.metadata_addresses"), own);

        match (&machine.static_network, cluster.netplan_of(machine)) {
            (None, _) => {}
            (Some(model), None) => self.add_short_form(cluster, model),
            (Some(model), Some((source, place))) => {
                for interface in &model.interfaces {
                    self.add_interface(machine, interface, source, &place);
                }
            }
        }
    }

    fn add_short_form(&mut self, cluster: &Cluster, model: &Model) {
        for (_, network) in model.addresses() {
            self.add_network(Kind::Network, "network.prefix", network);
        }
        self.add_one(
            Kind::Gateway,
            "network.gateway",
            cluster.config.network.gateway,
        );
    }

    fn add_interface(
        &mut self,
        machine: &Machine,
        interface: &Interface,
        source: &Source,
        place: &str,
    ) {
        let at = |key: &str| match source {
            Source::File(_) => place.to_owned(),
            Source::Inline(_) => format!("{}.{key}", interface.at),
        };
        for network in &interface.addresses {
            let ip = ipv4(network.addr());
            let ip = ip.filter(|_| ip != machine.ip);
            let listed = machine
                .addresses
                .iter()
                .position(|own| **own == network.addr());
            let ip_at = match listed {
                Some(index) => format!("{}.addresses.{index}", machine.at),
                None => at("addresses"),
            };
            if interface.is_local() {
                self.add_one(Kind::Other, ip_at, ip);
                continue;
            }
            self.add_one(Kind::Interface, ip_at, ip);
            self.add_network(Kind::Network, at("addresses"), *network);
        }
        for route in &interface.routes {
            self.add_one(Kind::Gateway, at("routes"), route.via.and_then(ipv4));
            if route.table().is_none() {
                self.add_network(Kind::Route, at("routes"), route.to);
            }
        }
        for ip in interface.far_ends() {
            self.add_one(Kind::Other, at("parameters"), Some(ip));
        }
        for server in &interface.dns {
            self.add_one(NAME_SERVER, at("nameservers"), ipv4(*server));
        }
    }
}

fn ipv4(ip: IpAddr) -> Option<Address> {
    match ip {
        IpAddr::V4(ip) => Some(Address(ip)),
        IpAddr::V6(_) => None,
    }
}

/// Other names are not looked up.
fn address_of(host: &str) -> Option<Address> {
    if host == "localhost" || host == "[::1]" {
        return Some(Address(Ipv4Addr::LOCALHOST));
    }
    host.parse().ok().map(Address)
}
