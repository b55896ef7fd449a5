//! The hosts beyond the site that a cluster would contact. No name is looked up: a host is inside
//! if it is a private address, or if the cluster file gives it as one of the site's own servers.

mod nodes;
mod platform;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use super::Inputs;
use crate::base::values::Cidr;
use crate::cluster::{Cluster, Machine};

/// What is in these is no site's own, wherever the cluster file names it.
const PUBLIC_DOMAINS: &str = "almalinux.org amazonaws.com azure.com azurecr.io backblazeb2.com \
    centos.org cloudflare.com cloudflarestorage.com cloudfront.net cozystack.io debian.org \
    digitaloceanspaces.com docker.com docker.io drbd.io ecr.aws fedoraproject.org flatcar-linux.net \
    gcr.io ghcr.io github.com github.io githubusercontent.com gitlab.com google.com googleapis.com \
    helm.sh k8s.io kernel.org launchpadcontent.net microsoft.com nist.gov ntp.org nvcr.io \
    opensuse.org oracle.com oraclecloud.com pkg.dev quay.io redhat.com rockylinux.org suse.com \
    ubuntu.com windows.com windows.net zfsonlinux.org";

pub struct Contact {
    pub host: String,
    pub purpose: String,
    /// The setting that removes it.
    pub remedy: String,
    /// The first machine that makes it, unless it is the cluster's as a whole.
    pub node: Option<String>,
}

pub struct Survey {
    pub outside: Vec<Contact>,
    /// The names that count as the site's own only because the cluster file gives them.
    pub inside: BTreeSet<String>,
    /// What stock images ask by themselves, which no setting governs: the unit, by host.
    pub background: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Contacts {
    /// By host and purpose.
    all: BTreeMap<(String, String), Contact>,
    named: BTreeSet<String>,
    node: Option<String>,
}

impl Contacts {
    /// `place` is a host, with or without a port, or a URL.
    pub fn add(&mut self, place: &str, purpose: &str, remedy: &str) {
        let host = host_of(place);
        let key = (host.clone(), purpose.to_owned());
        self.all.entry(key).or_insert_with(|| Contact {
            host,
            purpose: purpose.into(),
            remedy: remedy.into(),
            node: self.node.clone(),
        });
    }

    /// The cluster file gives it as a server of the site.
    fn declare(&mut self, place: &str) {
        self.named.insert(host_of(place));
    }

    /// One that the user has given in `setting`.
    fn add_named(&mut self, place: &str, purpose: &str, setting: &str) {
        self.declare(place);
        let remedy = format!("name a server of the site in `{setting}`");
        self.add(place, purpose, &remedy);
    }

    fn turn_to(&mut self, machine: Option<&Machine>) {
        self.node = machine.map(|machine| machine.name.to_string());
    }
}

fn host_of(place: &str) -> String {
    if place.parse::<IpAddr>().is_ok() {
        return place.into();
    }
    let rest = place.split_once("://").map_or(place, |(_, rest)| rest);
    let url = url::Url::parse(&format!("http://{rest}")).ok();
    let host = url.as_ref().and_then(|url| url.host_str());
    host.map_or(place, |host| host.trim_matches(['[', ']', '.']))
        .into()
}

fn is_private(address: IpAddr, node_cidrs: &[Cidr]) -> bool {
    match address {
        IpAddr::V4(ip) => {
            let is_carriers = matches!(ip.octets(), [100, 64..128, ..]);
            let is_special = ip.is_private() || ip.is_loopback() || ip.is_link_local();
            is_special || is_carriers || node_cidrs.iter().any(|range| range.contains(&ip))
        }
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
    }
}

fn is_public_name(host: &str) -> bool {
    let dotted = format!(".{host}");
    let mut domains = PUBLIC_DOMAINS.split(' ');
    domains.any(|domain| dotted.ends_with(&format!(".{domain}")))
}

pub fn survey(cluster: &Cluster, inputs: &Inputs) -> Survey {
    let mut contacts = Contacts::default();
    nodes::list(cluster, inputs, &mut contacts);
    if cluster.config.join.is_none() {
        platform::list(cluster, &mut contacts);
    }
    let mut inside = contacts.named;
    inside.retain(|host| host.parse::<IpAddr>().is_err() && !is_public_name(host));
    let is_outside = |contact: &Contact| match contact.host.parse() {
        Ok(address) => !is_private(address, &cluster.node_cidrs),
        Err(_) => !inside.contains(&contact.host),
    };
    Survey {
        outside: contacts.all.into_values().filter(is_outside).collect(),
        inside,
        background: nodes::background(cluster),
    }
}
