//! NetworkManager's keyfiles, with the old names `master` and `slave-type`, which every version
//! reads.

use std::fmt::Display;

use super::ini::Ini;
use super::model::{Interface, Kind, Model};
use crate::base::values::Sha256;

pub const FOLDER: &str = "/etc/NetworkManager/system-connections";

impl Model {
    /// By file name. NetworkManager ignores a keyfile that others can read.
    pub fn keyfiles(&self) -> Vec<(String, String)> {
        self.interfaces
            .iter()
            .map(|it| {
                (
                    format!("cozybake-{}.nmconnection", it.name),
                    keyfile(self, it),
                )
            })
            .collect()
    }
}

/// Connections refer to each other by this, as an ethernet's name may not be known.
fn uuid(name: &str) -> String {
    let hex = Sha256::of(format!("cozybake {name}"));
    format!(
        "{}-{}-8{}-8{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[13..16],
        &hex[17..20],
        &hex[20..32]
    )
}

fn kind_of(interface: &Interface) -> &'static str {
    match interface.kind {
        Kind::Bond { .. } => "bond",
        Kind::Vlan { .. } => "vlan",
        Kind::Bridge { .. } => "bridge",
        _ => "ethernet",
    }
}

fn keyfile(model: &Model, interface: &Interface) -> String {
    let (mut file, name, controller) = (
        Ini::default(),
        &interface.name,
        model.controller_of(interface),
    );
    let is_pattern = matches!(interface.kind, Kind::ByPattern(_));
    file.section("connection")
        .set("id", name)
        .set("uuid", uuid(name))
        .set("type", kind_of(interface));
    file.set_if(
        interface.mac().is_none() && !is_pattern,
        "interface-name",
        name,
    );
    // Above the profiles that the image or its initramfs may have left.
    file.set("autoconnect-priority", if is_pattern { 90 } else { 100 })
        .set_if(is_pattern, "multi-connect", 3);
    if let Some(controller) = controller {
        file.set("master", uuid(&controller.name))
            .set("slave-type", kind_of(controller));
    }
    file.section("ethernet")
        .each("mac-address", interface.mac())
        .each("mtu", interface.mtu);
    file.each("cloned-mac-address", &interface.new_mac);
    match &interface.kind {
        Kind::ByPattern(pattern) => file.section("match").set("interface-name", pattern),
        Kind::Bond { parameters, .. } => parameters
            .settings()
            .fold(file.section("bond"), |file, setting| {
                file.set(setting.kernel, setting.text())
            }),
        Kind::Vlan { id, link } => file.section("vlan").set("id", id).set("parent", uuid(link)),
        Kind::Bridge {
            stp,
            priority,
            forward_delay,
            ..
        } => file
            .section("bridge")
            .set("stp", stp)
            .each("priority", *priority)
            .each("forward-delay", *forward_delay),
        Kind::Named | Kind::ByMac { .. } | Kind::Other { .. } => &mut file,
    };
    if controller.is_none() {
        family(file.section("ipv4"), interface, true);
        family(file.section("ipv6"), interface, false);
    }
    file.text
}

fn family(file: &mut Ini, interface: &Interface, ipv4: bool) {
    let method = match interface.accept_ra {
        _ if interface.has_dhcp(ipv4) => "auto",
        Some(true) if !ipv4 => "auto",
        _ if interface.speaks(ipv4) => "manual",
        _ if ipv4 || interface.no_link_local => "disabled",
        Some(_) => "link-local",
        None => "ignore",
    };
    file.set("method", method);
    if !interface.speaks(ipv4) {
        return;
    }
    // Otherwise the machine counts as online as soon as IPv6 is.
    file.set_if(ipv4 && !interface.optional, "may-fail", false);
    for (index, address) in interface
        .addresses
        .iter()
        .filter(|net| net.addr().is_ipv4() == ipv4)
        .enumerate()
    {
        file.set(&format!("address{}", index + 1), address);
    }
    for (index, route) in interface
        .routes
        .iter()
        .filter(|route| route.is_ipv4() == ipv4)
        .enumerate()
    {
        let via = route
            .via
            .map_or(if ipv4 { "0.0.0.0" } else { "::" }.into(), |via| {
                via.to_string()
            });
        let metric = route
            .metric
            .map_or(String::new(), |metric| format!(",{metric}"));
        file.set(
            &format!("route{}", index + 1),
            format!("{},{via}{metric}", route.to),
        );
        file.set_if(
            route.on_link,
            &format!("route{}_options", index + 1),
            "onlink=true",
        );
    }
    file.each(
        "dns",
        list(
            interface
                .dns
                .iter()
                .filter(|server| server.is_ipv4() == ipv4),
        ),
    );
    file.each("dns-search", list(&interface.search));
}

fn list(items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    items
        .into_iter()
        .map(|item| format!("{item};"))
        .reduce(|all, next| all + &next)
}
