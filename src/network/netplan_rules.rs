//! What netplan would refuse among the keys that only it reads. It then refuses the whole file, and
//! the machine has no network at all.

use std::net::{IpAddr, Ipv4Addr};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::model::{Interface, Kind, Model};
use crate::base::yaml::{Map, Report};
use crate::catalog::profile::Profile;

/// Keys, or values of theirs, that came after netplan 0.106.
const NEWER: [(&str, &[&str], (u64, u64)); 10] = [
    ("dummy-devices", &[], (0, 107)),
    ("virtual-ethernets", &[], (0, 107)),
    (
        "key-management",
        &["sae", "eap-sha256", "eap-suite-b-192"],
        (0, 107),
    ),
    ("method", &["leap", "pwd"], (0, 107)),
    ("hairpin", &[], (1, 0)),
    ("port-mac-learning", &[], (1, 0)),
    ("macaddress", &["permanent", "random"], (1, 0)),
    ("advertised-mss", &[], (1, 1)),
    ("ra-overrides", &[], (1, 1)),
    ("key-management", &["psk-sha256"], (1, 1)),
];

/// The key, whether it is wrong, and what netplan asks for.
type Rule = (&'static str, bool, &'static str);

pub(super) fn check(model: &Model, profile: &Profile, report: &mut Report) {
    for interface in &model.interfaces {
        let rules = match interface.kind {
            Kind::Other {
                section: "tunnels", ..
            } => tunnel(&interface.more, profile),
            Kind::Other { section, .. } => other(model, interface, section),
            _ => vec![rebinding(model, interface)],
        };
        for (key, is_wrong, message) in rules.into_iter().chain(any(interface)) {
            if is_wrong {
                report.error(
                    format!("{}.{key}", interface.at),
                    message,
                    "netplan would refuse the whole file",
                );
            }
        }
        for (at, key, value) in interface.netplans_own() {
            check_age(profile, &at, key, &value, report);
        }
        if interface.more.contains_key("auth") || interface.more.contains_key("access-points") {
            let hint =
                "make sure that the image has it, or that another interface leads to a mirror";
            report.warn(
                &interface.at,
                "this needs `wpa_supplicant`, which cloud images lack",
                hint,
            );
        }
    }
}

fn is_before(profile: &Profile, version: (u64, u64)) -> bool {
    let has = match (profile.os_id.as_str(), profile.os_version.as_deref()) {
        ("debian", Some("12")) => (0, 106),
        ("ubuntu", Some("22.04")) => (0, 107),
        _ => return false,
    };
    has < version
}

fn check_age(profile: &Profile, at: &str, key: &str, value: &Value, report: &mut Report) {
    for (newer, values, (major, minor)) in NEWER {
        let is_it = newer == key && (values.is_empty() || values.iter().any(|word| value == word));
        if is_it && is_before(profile, (major, minor)) {
            let message = format!(
                "this `{key}` needs netplan {major}.{minor}, and {} has an older one",
                profile.title
            );
            report.error(at, message, "remove it, or use a later release");
        }
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        check_age(profile, &format!("{at}.{key}"), key, inner, report);
    }
}

fn items<'a>(more: &'a Map, key: &str) -> impl Iterator<Item = &'a Value> + Clone + use<'a> {
    more.get(key)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
}

fn is_ipv6(address: &Value) -> Option<bool> {
    Some(address.as_str()?.contains(':'))
}

fn any(interface: &Interface) -> Vec<Rule> {
    let more = &interface.more;
    let overrides = |key| {
        let mut all = json!({"send-hostname": true, "use-dns": true, "use-hostname": true, "use-mtu": true, "use-ntp": true, "use-routes": true});
        for (key, value) in more
            .get(key)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            all[key] = value.clone();
        }
        all
    };
    let ends =
        items(more, "routing-policy").map(|rule| (is_ipv6(&rule["from"]), is_ipv6(&rule["to"])));
    let sources = interface
        .routes
        .iter()
        .filter_map(|route| Some((is_ipv6(route.more.get("from")?)?, route.is_ipv4())));
    let priorities = more
        .get("parameters")
        .and_then(|all| all["port-priority"].as_object());
    vec![
        (
            "dhcp4-overrides",
            interface.dhcp4
                && interface.dhcp6
                && overrides("dhcp4-overrides") != overrides("dhcp6-overrides"),
            "with both kinds of DHCP, `dhcp4-overrides` and `dhcp6-overrides` must be the same",
        ),
        (
            "routing-policy",
            ends.clone().any(|ends| ends == (None, None)),
            "each rule needs `from` or `to`",
        ),
        (
            "routing-policy",
            ends.clone()
                .any(|ends| matches!(ends, (Some(from), Some(to)) if from != to)),
            "`from` and `to` are of different families",
        ),
        (
            "routes",
            sources
                .clone()
                .any(|(is_from_ipv6, is_to_ipv4)| is_from_ipv6 == is_to_ipv4),
            "`from` and `to` are of different families",
        ),
        (
            "ipv6-address-token",
            more.contains_key("ipv6-address-token") && more.contains_key("ipv6-address-generation"),
            "`ipv6-address-token` does not go with `ipv6-address-generation`",
        ),
        (
            "parameters.port-priority",
            priorities.is_some_and(|all| all.values().any(|priority| priority.as_u64() > Some(63))),
            "a port's priority is at most 63",
        ),
    ]
}

fn rebinding(model: &Model, interface: &Interface) -> Rule {
    let (key, more) = ("delay-virtual-functions-rebind", &interface.more);
    let has_functions = || {
        let is_its_function = |other: &Interface| {
            other
                .more
                .get("link")
                .is_some_and(|link| *link == *interface.name)
        };
        more.contains_key("virtual-function-count")
            || more.contains_key("embedded-switch-mode")
            || model.interfaces.iter().any(is_its_function)
    };
    let is_wrong = more.get(key).is_some_and(|is_on| is_on == true) && !has_functions();
    (key, is_wrong, "this interface has no virtual functions")
}

fn other(model: &Model, interface: &Interface, section: &str) -> Vec<Rule> {
    let more = &interface.more;
    match section {
        "vrfs" => {
            let table = more.get("table");
            let of_routes = interface.routes.iter().map(|route| route.more.get("table"));
            let mut tables = of_routes
                .chain(items(more, "routing-policy").map(|rule| rule.get("table")))
                .flatten();
            vec![
                ("table", table.is_none(), "a VRF needs `table`"),
                (
                    "table",
                    tables.any(|own| Some(own) != table),
                    "a VRF's routes and rules are in its own `table`",
                ),
            ]
        }
        "virtual-ethernets" => {
            let peer_of = |interface: &Interface| model.get(interface.more.get("peer")?.as_str()?);
            let is_pair = peer_of(interface)
                .filter(|peer| peer.name != interface.name)
                .and_then(peer_of)
                .is_some_and(|back| back.name == interface.name);
            vec![(
                "peer",
                !is_pair,
                "two virtual ethernets must name each other as `peer`",
            )]
        }
        "wifis" => {
            let points = more.get("access-points").and_then(Value::as_object);
            let mut passwords = points
                .into_iter()
                .flatten()
                .filter_map(|(_, point)| point["password"].as_str());
            let is_usable = |text: &str| {
                (8..64).contains(&text.len()) || (text.len() == 64 && hex::decode(text).is_ok())
            };
            vec![
                (
                    "access-points",
                    points.is_none_or(Map::is_empty),
                    "a wireless interface needs `access-points`",
                ),
                (
                    "access-points",
                    !passwords.all(is_usable),
                    "a password has 8 to 63 characters, or 64 hex digits",
                ),
            ]
        }
        _ => Vec::new(),
    }
}

fn tunnel(more: &Map, profile: &Profile) -> Vec<Rule> {
    let keys = more.get("keys").or(more.get("key"));
    let family = |key| {
        more.get(key)?
            .as_str()?
            .parse()
            .ok()
            .map(|ip: IpAddr| ip.is_ipv6())
    };
    let (local, remote) = (family("local"), family("remote"));
    match more.get("mode").and_then(Value::as_str) {
        None => vec![("mode", true, "a tunnel needs `mode`")],
        Some("wireguard") => wireguard(more, keys),
        Some("vxlan") => vec![
            (
                "id",
                !matches!(more.get("id").and_then(Value::as_u64), Some(1..=0xff_ffff)),
                "a VXLAN needs an `id` from 1 to 16777215",
            ),
            (
                "remote",
                local.zip(remote).is_some_and(|(one, other)| one != other),
                "`local` and `remote` are of different families",
            ),
            (
                "flow-label",
                more.get("flow-label").and_then(Value::as_u64) > Some(0xf_ffff),
                "a flow label is at most 1048575",
            ),
            (
                "port-range",
                !matches!(items(more, "port-range").count(), 0 | 2),
                "`port-range` is a list of two ports",
            ),
        ],
        Some(mode) => {
            let is_over_ipv6 = mode.contains('6');
            let each: Vec<_> = match keys {
                Some(Value::Object(each)) => each.values().collect(),
                one => one.into_iter().collect(),
            };
            let is_key = |key: &&Value| {
                key.is_u64()
                    || key.as_str().is_some_and(|text| {
                        text.parse::<u32>().is_ok() || text.parse::<Ipv4Addr>().is_ok()
                    })
            };
            vec![
                ("remote", remote.is_none(), "this tunnel needs `remote`"),
                (
                    "local",
                    local.is_none() && is_before(profile, (0, 107)),
                    "this tunnel needs `local`",
                ),
                (
                    "mode",
                    local
                        .into_iter()
                        .chain(remote)
                        .any(|is_ipv6| is_ipv6 != is_over_ipv6),
                    "`local` or `remote` is of the wrong family for this `mode`",
                ),
                (
                    "mode",
                    keys.is_some() && !mode.contains("gre") && !mode.contains("vti"),
                    "this `mode` takes no key",
                ),
                (
                    "key",
                    !each.iter().all(is_key),
                    "a tunnel's key is a number, or is written like an IPv4 address",
                ),
            ]
        }
    }
}

fn wireguard(more: &Map, keys: Option<&Value>) -> Vec<Rule> {
    let is_key = |key: &Value| {
        key.as_str().is_some_and(|text| {
            BASE64_STANDARD
                .decode(text)
                .is_ok_and(|bytes| bytes.len() == 32)
        })
    };
    let is_key_or_path =
        |key: &Value| is_key(key) || key.as_str().is_some_and(|text| text.starts_with('/'));
    let private = keys.map(|keys| keys.get("private").unwrap_or(keys));
    let is_whole = |peer: &Value| {
        is_key(&peer["keys"]["public"])
            && peer["keys"].get("shared").is_none_or(is_key_or_path)
            && peer["allowed-ips"].get(0).is_some()
    };
    let peers = items(more, "peers");
    vec![
        (
            "key",
            !private.is_some_and(is_key_or_path),
            "WireGuard needs a private `key`, in base64 or as a path",
        ),
        (
            "peers",
            peers.clone().count() == 0 || !peers.clone().all(is_whole),
            "WireGuard needs `peers`, each with `keys.public` in base64 and `allowed-ips`",
        ),
    ]
}
