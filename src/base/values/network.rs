//! Addresses, host names and URLs.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

use super::{is_dns_name, not_a};
use crate::base::findings::Refusal;

fn ipv6_refusal() -> Refusal {
    Refusal::new(
        "IPv6 is not possible here: Cozystack's cluster network is IPv4",
        "give an IPv4 address",
    )
}

checked!(
    /// An IPv4 address.
    #[derive(Copy)]
    Address(Ipv4Addr) = parse_address
);

fn parse_address(text: &str) -> Result<Ipv4Addr, Refusal> {
    match text.parse::<Ipv4Addr>() {
        Ok(ip)
            if ip.is_loopback()
                || ip.is_unspecified()
                || ip.is_multicast()
                || ip.is_broadcast() =>
        {
            Err(not_a(
                "an address that other machines can reach",
                text,
                "give the address of a network interface",
            ))
        }
        Ok(ip) => Ok(ip),
        Err(_) if text.parse::<Ipv6Addr>().is_ok() => Err(ipv6_refusal()),
        Err(_) => Err(not_a(
            "an IPv4 address",
            text,
            "write it like 10.0.0.10, with no prefix length and no leading zeros",
        )),
    }
}

impl Address {
    /// The network that is trusted with it by default. Beside a public address there are strangers.
    pub fn network(self) -> Cidr {
        Cidr(Ipv4Net::new_assert(self.0, if self.is_private() { 24 } else { 32 }).trunc())
    }
}

checked!(
    /// An IPv4 network, such as 10.0.0.0/16.
    #[derive(Copy)]
    Cidr(Ipv4Net) = parse_cidr
);

fn parse_cidr(text: &str) -> Result<Ipv4Net, Refusal> {
    match text.parse::<Ipv4Net>() {
        Ok(net) if net.to_string() == text && net == net.trunc() => Ok(net),
        Ok(net) => Err(not_a(
            "the start of a network",
            text,
            format!("did you mean `{}`?", net.trunc()),
        )),
        Err(_)
            if text
                .split(',')
                .any(|part| part.trim().parse::<Ipv6Net>().is_ok()) =>
        {
            Err(ipv6_refusal())
        }
        Err(_) => Err(not_a("an IPv4 network", text, "write it like 10.0.0.0/16")),
    }
}

impl Cidr {
    pub fn overlaps(&self, other: &Cidr) -> bool {
        self.contains(&other.0) || other.contains(&self.0)
    }
}

checked!(
    /// A MAC address, in either case, with `:` or `-`.
    Mac(String) = parse_mac
);

fn parse_mac(text: &str) -> Result<String, Refusal> {
    let mac = text.to_lowercase().replace('-', ":");
    let is_mac = mac.len() == 17
        && mac
            .split(':')
            .all(|pair| pair.len() == 2 && hex::decode(pair).is_ok());
    if !is_mac {
        return Err(not_a(
            "a MAC address",
            text,
            "write it like 52:54:00:12:34:56",
        ));
    }
    let is_multicast = u8::from_str_radix(&mac[..2], 16).is_ok_and(|first| first & 1 == 1);
    if is_multicast || mac == "00:00:00:00:00:00" {
        let hint = "copy it from `ip link`: the first number is even, and not all are zero";
        return Err(not_a("the MAC address of an interface", text, hint));
    }
    Ok(mac)
}

checked!(
    /// A DNS name or an IPv4 address.
    HostName(String) = parse_host_name
);

fn parse_host_name(text: &str) -> Result<String, Refusal> {
    let name = text.trim_end_matches('.').to_lowercase();
    if name.parse::<Ipv6Addr>().is_ok() || name.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return name.parse::<Address>().map(|address| address.to_string());
    }
    let is_valid = is_dns_name(&name) && name != "localhost";
    if is_valid {
        Ok(name)
    } else {
        Err(not_a("a host name", text, "write it like cozy.example.com"))
    }
}

checked!(
    /// A host, `HOST:PORT` or `https://HOST:PORT`.
    Endpoint(String) = parse_endpoint
);

fn parse_endpoint(text: &str) -> Result<String, Refusal> {
    let text = text
        .strip_prefix("https://")
        .unwrap_or(text)
        .trim_end_matches('/');
    match text.rsplit_once(':') {
        _ if text.starts_with('[') || text.parse::<Ipv6Addr>().is_ok() => Err(ipv6_refusal()),
        Some((host, port)) => match port.parse::<std::num::NonZeroU16>() {
            Ok(port) => Ok(format!("{}:{port}", host.parse::<HostName>()?)),
            Err(_) => Err(not_a(
                "an endpoint",
                text,
                "write it like api.example.com or api.example.com:443",
            )),
        },
        None => Ok(text.parse::<HostName>()?.0),
    }
}

impl Endpoint {
    pub fn host(&self) -> &str {
        self.split(':').next().unwrap_or(self)
    }

    pub fn url(&self, default_port: u16) -> String {
        if self.contains(':') {
            format!("https://{self}")
        } else {
            format!("https://{self}:{default_port}")
        }
    }
}

checked!(
    /// An `http://` or `https://` URL with no password in it.
    Url(String) = parse_url
);

fn parse_url(text: &str) -> Result<String, Refusal> {
    match url::Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => Err(Refusal::new(
            "a password in a URL would show in the node's process list",
            "use a URL that needs none",
        )),
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            Ok(url.as_str().trim_end_matches('/').into())
        }
        _ => Err(Refusal::new(
            "this is not an HTTP URL",
            "write it like https://mirror.example.com/path",
        )),
    }
}

/// The last part of a URL.
pub fn file_name(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}
