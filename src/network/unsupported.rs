//! Settings that a form would drop without a word. They are refused instead.

use super::model::{Interface, Kind, Model};
use super::rules::inherited_mtu;
use crate::base::yaml::Report;
use crate::catalog::profile::{NetworkForm, Profile};
use crate::config::netplan::InterfaceName;

pub struct Unsupported {
    /// A dotted path in the user's file.
    pub at: String,
    pub what: &'static str,
    pub hint: &'static str,
}

/// The key, whether it is lost, what it is, and the remedy.
type Rule = (&'static str, bool, &'static str, &'static str);

fn found(model: &Model, rules: impl Fn(&Interface) -> Vec<Rule>) -> Vec<Unsupported> {
    let of_one = |interface: &Interface| -> Vec<_> {
        let lost = rules(interface)
            .into_iter()
            .filter(|(_, is_lost, ..)| *is_lost);
        lost.map(|(key, _, what, hint)| Unsupported {
            at: format!("{}.{key}", interface.at),
            what,
            hint,
        })
        .collect()
    };
    model.interfaces.iter().flat_map(of_one).collect()
}

pub(super) fn in_form(model: &Model, form: NetworkForm) -> Vec<Unsupported> {
    found(model, |interface| match form {
        NetworkForm::Netplan | NetworkForm::Networkd => Vec::new(),
        NetworkForm::V1 => version_1(model, interface),
        NetworkForm::Wicked => [version_1(model, interface), wicked(interface)].concat(),
        NetworkForm::Keyfiles => keyfiles(model, interface),
    })
}

/// What cloud-init's version 1 does otherwise than the file says, with little harm or none.
pub(super) fn warn(model: &Model, profile: &Profile, report: &mut Report) {
    let (form, title) = (profile.network, &profile.title);
    if !matches!(form, NetworkForm::V1 | NetworkForm::Wicked) {
        return;
    }
    for interface in &model.interfaces {
        let Interface { name, at, .. } = interface;
        let is_idle =
            interface.is_ethernet() && !interface.speaks(true) && !interface.speaks(false);
        if form == NetworkForm::V1 && is_idle && model.controller_of(interface).is_none() {
            report.warn(
                at,
                format!("under NetworkManager on {title}, `{name}` still tries DHCP"),
                "make sure that no DHCP server answers on its untagged link",
            );
        }
        if form == NetworkForm::Wicked && !interface.routes.is_empty() {
            report.warn(
                format!("{at}.routes"),
                format!("on {title}, routes depend on SUSE's build of cloud-init, as upstream's writes none"),
                "check `ip route` on the first machine, or use DHCP",
            );
        }
        if interface.optional {
            report.warn(
                format!("{at}.optional"),
                format!("`optional` has no effect on {title}"),
                "remove it",
            );
        }
    }
}

pub(super) fn on_config_drive(model: &Model) -> Vec<Unsupported> {
    found(model, |interface| {
        let hint = "use the NoCloud layout";
        let asks_by_arp = matches!(&interface.kind, Kind::Bond { parameters, .. } if !parameters.arp_ip_targets.is_empty());
        let has_dhcp_routes = interface
            .routes
            .iter()
            .any(|route| interface.has_dhcp(route.is_ipv4()));
        let own = vec![
            (
                "interfaces",
                matches!(interface.kind, Kind::Bridge { .. }),
                "a bridge",
                hint,
            ),
            ("parameters", asks_by_arp, "`arp-ip-targets`", hint),
            ("routes", has_dhcp_routes, "routes beside DHCP", hint),
            (
                "nameservers",
                interface.dns.is_empty() && !interface.search.is_empty(),
                "`search` without servers",
                hint,
            ),
        ];
        [version_1(model, interface), own].concat()
    })
}

fn loopback(interface: &Interface) -> Rule {
    (
        "addresses",
        interface.is_loopback(),
        "the settings of the loopback interface",
        "put its addresses on another interface",
    )
}

/// NetworkManager keeps name servers with the addresses of their family.
fn dns_family(interface: &Interface) -> Rule {
    let is_lost = interface
        .dns
        .iter()
        .any(|server| !interface.speaks(server.is_ipv4()));
    (
        "nameservers",
        is_lost,
        "a name server of a family in which the interface has no address",
        "remove that server",
    )
}

/// What either of cloud-init's renderers for NetworkManager and sysconfig drops.
fn version_1(model: &Model, interface: &Interface) -> Vec<Rule> {
    let (kind, routes) = (&interface.kind, &interface.routes);
    let has_own_mtu = matches!(kind, Kind::Vlan { .. } | Kind::Bridge { .. })
        && interface
            .mtu
            .is_some_and(|mtu| mtu != inherited_mtu(model, interface));
    let has_delay = matches!(
        kind,
        Kind::Bridge {
            stp: true,
            forward_delay: Some(_),
            ..
        }
    );
    vec![
        (
            "match",
            matches!(kind, Kind::ByPattern(_)),
            "a name pattern",
            "match by `macaddress`, or use the name",
        ),
        (
            "match",
            interface.name.parse::<InterfaceName>().is_err(),
            "an ethernet whose key is too long to become its name",
            "use at most 15 characters",
        ),
        (
            "routes",
            routes.iter().any(|route| route.on_link),
            "`on-link`",
            "use a prefix that holds the gateway",
        ),
        (
            "routes",
            routes.iter().any(|route| route.via.is_none()),
            "a route without `via`",
            "give it a gateway",
        ),
        (
            "mtu",
            has_own_mtu,
            "an MTU that differs from the one below it",
            "set the same `mtu` on the interfaces below",
        ),
        (
            "macaddress",
            interface.new_mac.is_some(),
            "`macaddress`",
            "remove it; to find an ethernet, use `match`",
        ),
        (
            "accept-ra",
            interface.accept_ra.is_some(),
            "`accept-ra`",
            "remove it",
        ),
        (
            "link-local",
            interface.no_link_local,
            "`link-local`",
            "remove it",
        ),
        (
            "parameters.forward-delay",
            has_delay,
            "`forward-delay`",
            "remove it",
        ),
        dns_family(interface),
        loopback(interface),
    ]
}

fn wicked(interface: &Interface) -> Vec<Rule> {
    // cloud-init takes the link from the part of the name before the last dot.
    let is_misnamed = matches!(&interface.kind, Kind::Vlan { link, .. }
        if interface.name.rsplit_once('.').is_none_or(|(start, _)| start != link));
    vec![
        (
            "link",
            is_misnamed,
            "a VLAN that is not named after its link",
            "name it LINK.ID, like bond0.100",
        ),
        (
            "interfaces",
            matches!(interface.kind, Kind::Bridge { .. }),
            "a bridge",
            "put the address on its member",
        ),
    ]
}

fn keyfiles(model: &Model, interface: &Interface) -> Vec<Rule> {
    let has_no_name = |name: &str| {
        model.get(name).is_some_and(|it| {
            matches!(
                it.kind,
                Kind::ByMac {
                    is_renamed: false,
                    ..
                } | Kind::ByPattern(_)
            )
        })
    };
    let is_unknown = matches!(&interface.kind, Kind::Bond { parameters, .. }
        if parameters.primary.as_ref().is_some_and(|name| has_no_name(name)));
    vec![
        (
            "parameters.primary",
            is_unknown,
            "a `primary` whose name is not known",
            "give that ethernet a `set-name`",
        ),
        (
            "link-local",
            interface.no_link_local && interface.speaks(false),
            "`link-local: []` beside IPv6",
            "remove it",
        ),
        dns_family(interface),
        loopback(interface),
    ]
}
