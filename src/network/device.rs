//! The settings that any kind of device can have, from netplan's words to the model's.

use serde_json::json;

use super::model::{Interface, Route};
use crate::base::values::Mac;
use crate::config::netplan::more::Renderer;
use crate::config::netplan::{self, Device, LinkLocal, Scope};

/// A value that only netplan can honour goes to `more`, where it takes the place of the model's.
pub(super) fn settings<P>(device: &Device<P>) -> Interface {
    let mut more = device.more();
    if device.renderer == Some(Renderer::Sriov) {
        more.insert("renderer".into(), json!(device.renderer));
    }
    if device.addresses.iter().any(|item| item.options.is_some()) {
        more.insert("addresses".into(), json!(device.addresses));
    }
    if device
        .link_local
        .iter()
        .flatten()
        .any(|family| *family == LinkLocal::Ipv4)
    {
        more.insert("link-local".into(), json!(device.link_local));
    }
    let search = &device.nameservers.search;
    if search.iter().any(|domain| domain.starts_with('~')) {
        more.insert("nameservers".into(), json!({"search": search}));
    }
    let new_mac = device
        .macaddress
        .as_ref()
        .and_then(|text| text.parse::<Mac>().ok());
    if new_mac.is_none() && device.macaddress.is_some() {
        more.insert("macaddress".into(), json!(device.macaddress));
    }
    Interface {
        addresses: device.addresses.iter().map(|item| *item.address).collect(),
        dhcp4: device.dhcp4,
        dhcp6: device.dhcp6,
        accept_ra: device.accept_ra,
        no_link_local: device.link_local.as_ref().is_some_and(Vec::is_empty),
        dns: device
            .nameservers
            .addresses
            .iter()
            .map(|address| **address)
            .collect(),
        search: search.iter().map(ToString::to_string).collect(),
        mtu: device.mtu,
        new_mac,
        optional: device.optional,
        more,
        ..Interface::default()
    }
}

/// With what is wrong with it, and the remedy.
pub(super) fn route(written: &netplan::Route) -> (Route, Option<(&'static str, &'static str)>) {
    let via = written
        .via
        .map(|via| *via)
        .filter(|via| !via.is_unspecified());
    let mut route = Route {
        to: written.to.network(via),
        via,
        metric: written.metric,
        on_link: written.on_link,
        more: written.more(),
    };
    let has_own_scope = written.scope == Some(Scope::Host) || !route.is_unicast();
    if let Some(scope) = written.scope.filter(|_| has_own_scope) {
        route.more.insert("scope".into(), json!(scope));
    }
    let fault = if via.is_some_and(|via| via.is_ipv4() != route.is_ipv4()) {
        Some((
            "`to` and `via` are of different families",
            "use IPv4 or IPv6 for both",
        ))
    } else if !has_own_scope
        && written
            .scope
            .is_some_and(|scope| (scope == Scope::Link) != via.is_none())
    {
        Some(("this `scope` does not go with `via`", "leave `scope` out"))
    } else {
        None
    };
    (route, fault)
}
