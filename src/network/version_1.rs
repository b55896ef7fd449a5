//! cloud-init's version 1, and OpenStack's network_data.json, which cloud-init turns into it.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::model::{Interface, Kind, Model, Route};
use crate::base::yaml::{self, Map};
use crate::catalog::profile::NetworkForm;
use crate::config::netplan::bond::{Parameters, Setting};

/// One address or one DHCP client. The first of each family carries that family's routes.
struct Subnet {
    address: Option<IpNet>,
    is_ipv4: bool,
    routes: Vec<Route>,
}

fn subnets(interface: &Interface) -> Vec<Subnet> {
    let dynamic = [true, false]
        .into_iter()
        .filter(|ipv4| interface.has_dhcp(*ipv4))
        .map(|ipv4| (None, ipv4));
    let mut routes = interface.routes.clone();
    let subnet = |(address, is_ipv4)| Subnet {
        address,
        is_ipv4,
        routes: routes
            .extract_if(.., |route| route.is_ipv4() == is_ipv4)
            .collect(),
    };
    interface
        .addresses
        .iter()
        .map(|net| (Some(*net), net.addr().is_ipv4()))
        .chain(dynamic)
        .map(subnet)
        .collect()
}

fn routes(routes: &[Route]) -> Vec<Map> {
    let route = |route: &Route| {
        json!({
            "network": route.to.addr(),
            "netmask": route.to.netmask(),
            "gateway": route.via,
            "metric": route.metric,
        })
    };
    routes.iter().map(route).map(yaml::map).collect()
}

/// In both spellings: from cloud-init 24.3 to 26.2 NetworkManager's renderer reads only
/// `xmit_hash_policy`, and sysconfig's only `xmit-hash-policy`. Which of them runs is up to the
/// image.
fn bond_options(parameters: &Parameters, prefix: &str) -> Map {
    let spell = |setting: Setting| {
        // cloud-init's schema wants text for this one number.
        let value = if setting.kernel == "updelay" {
            setting.text().into()
        } else {
            setting.value
        };
        [setting.kernel.to_owned(), setting.kernel.replace('_', "-")]
            .map(|name| (format!("{prefix}{name}"), value.clone()))
    };
    parameters.settings().flat_map(spell).collect()
}

pub(super) fn document(model: &Model, form: NetworkForm) -> Value {
    let mut entries: Vec<_> = model.interfaces.iter().map(entry).collect();
    // For wicked, cloud-init 23 writes only the name servers that belong to no interface.
    let with_dns = model
        .interfaces
        .iter()
        .filter(|it| form == NetworkForm::Wicked && !(it.dns.is_empty() && it.search.is_empty()));
    for Interface { dns, search, .. } in with_dns {
        entries.extend(
            json!({"type": "nameserver", "address": dns, "search": search})
                .as_object()
                .cloned(),
        );
    }
    json!({"version": 1, "config": entries})
}

fn entry(interface: &Interface) -> Map {
    let Interface { name, mtu, .. } = interface;
    let mut entry = yaml::map(match &interface.kind {
        Kind::Bond {
            members,
            parameters,
        } => {
            let mut options = bond_options(parameters, "bond-");
            // The only spelling that NetworkManager's renderer reads in cloud-init 22.4.
            options.extend(
                options
                    .get("bond-miimon")
                    .cloned()
                    .map(|value| ("bond_miimon".into(), value)),
            );
            json!({
                "type": "bond",
                "name": name,
                "bond_interfaces": members,
                "params": options,
                "mtu": mtu,
            })
        }
        Kind::Vlan { id, link } => json!({
            "type": "vlan",
            "name": name,
            "vlan_id": id,
            "vlan_link": link,
            "mtu": mtu,
        }),
        Kind::Bridge { stp, priority, .. } => {
            let parameters = json!({
                "bridge_stp": if *stp { "on" } else { "off" },
                "bridge_bridgeprio": priority,
            });
            json!({"type": "bridge", "name": name, "params": parameters})
        }
        _ => json!({"type": "physical", "name": name, "mac_address": interface.mac(), "mtu": mtu}),
    });
    if let Kind::Bridge { members, .. } = &interface.kind {
        entry.insert("bridge_interfaces".into(), json!(members));
    }
    let mut subnets: Vec<_> = subnets(interface).into_iter().map(subnet).collect();
    if let Some(first) = subnets.first_mut() {
        first.extend(yaml::map(json!({
            "dns_nameservers": interface.dns,
            "dns_search": interface.search,
        })));
        entry.insert("subnets".into(), json!(subnets));
    }
    entry
}

fn subnet(mut subnet: Subnet) -> Map {
    let kind = match (subnet.address, subnet.is_ipv4) {
        (Some(_), true) => "static",
        (Some(_), false) => "static6",
        (None, true) => "dhcp4",
        (None, false) => "dhcp6",
    };
    // `gateway` is the form that every renderer knows.
    let is_plain = |route: &mut Route| {
        subnet.address.is_some() && route.is_default() && route.metric.is_none()
    };
    let gateway = subnet
        .routes
        .extract_if(.., is_plain)
        .next()
        .and_then(|route| route.via);
    yaml::map(json!({
        "type": kind,
        "address": subnet.address,
        "gateway": gateway,
        "routes": routes(&subnet.routes),
    }))
}

pub(super) fn network_data(model: &Model) -> Value {
    let mut networks = Vec::new();
    for interface in &model.interfaces {
        for Subnet {
            address,
            is_ipv4,
            routes: own,
        } in subnets(interface)
        {
            let kind = format!(
                "ipv{}{}",
                if is_ipv4 { 4 } else { 6 },
                if address.is_some() { "" } else { "_dhcp" }
            );
            networks.push(yaml::map(json!({
                "id": format!("network{}", networks.len()),
                "link": interface.name,
                "type": kind,
                "ip_address": address.map(|net| net.addr()),
                "netmask": address.map(|net| net.netmask()),
                "routes": routes(&own),
            })));
        }
    }
    let servers = model.interfaces.iter().flat_map(|interface| {
        let search = |index| if index == 0 { &interface.search[..] } else { &[] };
        let server = move |(index, address)| json!({"type": "dns", "address": address, "search": search(index)});
        interface.dns.iter().enumerate().map(server).map(yaml::map)
    });
    let links: Vec<_> = model.interfaces.iter().map(link).collect();
    json!({"links": links, "networks": networks, "services": servers.collect::<Vec<_>>()})
}

fn link(interface: &Interface) -> Map {
    let mut link = yaml::map(json!({
        "id": interface.name,
        "name": interface.name,
        "mtu": interface.mtu,
    }));
    match &interface.kind {
        Kind::Bond {
            members,
            parameters,
        } => {
            link.extend(yaml::map(json!({"type": "bond", "bond_links": members})));
            link.extend(bond_options(parameters, "bond_"));
        }
        Kind::Vlan { id, link: below } => {
            link.extend(yaml::map(
                json!({"type": "vlan", "vlan_id": id, "vlan_link": below}),
            ));
            // cloud-init fails without the key. With no value, the VLAN keeps the address of its
            // link.
            link.insert("vlan_mac_address".into(), Value::Null);
        }
        _ => link.extend(yaml::map(
            json!({"type": "phy", "ethernet_mac_address": interface.mac()}),
        )),
    }
    link
}
