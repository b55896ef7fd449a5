//! What netplan takes beyond the keys that every system gets. It is checked for its form here, and
//! then handed to netplan as it is.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Value, json};

use super::values::{InterfaceAddress, Ip};
use crate::base::findings::Refusal;
use crate::base::values::not_a;
use crate::base::yaml::Map;

/// Declares a struct with such keys after its own. One struct holds both, as `flatten` would lose
/// the position of what is wrong.
macro_rules! with_more {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident $(<$parameter:ident = $default:ty>)? { $($own:tt)* }
        more { $($field:ident: $type:ty,)* }
    ) => {
        $(#[$attribute])*
        #[schemars(transform = |schema: &mut schemars::Schema| {
            $crate::config::netplan::more::allow(schema, &[$(stringify!($field)),*])
        })]
        pub struct $name $(<$parameter = $default>)? {
            $($own)*
            $(#[serde(default, skip_serializing)] #[schemars(skip)] $field: Option<Box<$type>>,)*
        }

        impl $(<$parameter>)? $name $(<$parameter>)? {
            /// The keys that only netplan reads, as far as they are set.
            pub fn more(&self) -> $crate::base::yaml::Map {
                let mut more = $crate::base::yaml::Map::new();
                $(if let Some(value) = &self.$field {
                    $crate::config::netplan::more::insert(&mut more, stringify!($field), value);
                })*
                more
            }
        }
    };
}

/// Declares a map whose keys may all be left out.
macro_rules! maps {
    ($($name:ident { $($field:ident: $type:ty),+ })+) => {$(
        #[derive(Clone, Default, Deserialize, Serialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<$type>),+
        }
    )+};
}

fn key_of(field: &str) -> String {
    field.trim_start_matches("r#").replace('_', "-")
}

pub fn insert(more: &mut Map, field: &str, value: impl Serialize) {
    more.insert(key_of(field), json!(value));
}

/// Editors accept these keys, and the reference leaves them to netplan's own.
pub fn allow(schema: &mut Schema, fields: &[&str]) {
    let keys: Vec<_> = fields.iter().map(|field| key_of(field)).collect();
    let pattern = format!("^({})$", keys.join("|"));
    let described = json!({"description": "Only where the network goes to netplan."});
    schema.insert("patternProperties".into(), json!({pattern: described}));
}

maps! {
    AddressOptions { label: String, lifetime: Lifetime }
    DhcpOverrides {
        hostname: String, route_metric: u32, send_hostname: bool, use_dns: bool, use_domains: UseDomains,
        use_hostname: bool, use_mtu: bool, use_ntp: bool, use_routes: bool
    }
    RaOverrides { use_dns: bool, use_domains: UseDomains, table: u32 }
    RoutingRule { from: Prefix, to: Prefix, table: u32, priority: u32, mark: u32, type_of_service: u8 }
    Auth {
        key_management: KeyManagement, method: EapMethod, identity: String, anonymous_identity: String,
        password: String, ca_certificate: String, client_certificate: String, client_key: String,
        client_key_password: String, phase2_auth: String
    }
    AccessPoint { password: String, auth: Auth, mode: WifiMode, bssid: crate::base::values::Mac, band: Band, channel: u32, hidden: bool }
    Peer { keys: PeerKeys, keepalive: u16, endpoint: Remote, allowed_ips: Vec<Prefix> }
    PeerKeys { public: String, shared: String }
}

pub type AccessPoints = BTreeMap<String, AccessPoint>;

words! {
    Renderer: Networkd "networkd", NetworkManager "NetworkManager", Sriov "sriov";
    Lifetime: Forever "forever", Zero "0";
    UseDomains: Yes "true", No "false", Route "route";
    DhcpIdentifier: Duid "duid", Mac "mac";
    ActivationMode: Manual "manual", Off "off";
    AddressGeneration: Eui64 "eui64", StablePrivacy "stable-privacy";
    AddressKind: Ipv4Ll "ipv4-ll", Ipv6Ra "ipv6-ra", Dhcp4 "dhcp4", Dhcp6 "dhcp6", Static "static";
    SwitchMode: Switchdev "switchdev", Legacy "legacy";
    InfinibandMode: Datagram "datagram", Connected "connected";
    RouteType: Unicast "unicast", Anycast "anycast", Blackhole "blackhole", Broadcast "broadcast", Local "local",
        Multicast "multicast", Nat "nat", Prohibit "prohibit", Throw "throw", Unreachable "unreachable", Xresolve "xresolve";
    ArpValidate: None "none", Active "active", Backup "backup", All "all";
    ArpTargets: Any "any", All "all";
    KeyManagement: None "none", Psk "psk", PskSha256 "psk-sha256", Eap "eap", EapSha256 "eap-sha256",
        EapSuiteB "eap-suite-b-192", Sae "sae", Dot1x "802.1x";
    EapMethod: Tls "tls", Peap "peap", Ttls "ttls", Leap "leap", Pwd "pwd";
    WifiMode: Infrastructure "infrastructure", Adhoc "adhoc";
    Band: Five "5GHz", Two "2.4GHz";
    TunnelMode: Ipip "ipip", Gre "gre", Sit "sit", Vti "vti", Ip6ip6 "ip6ip6", Ipip6 "ipip6", Ip6gre "ip6gre", Vti6 "vti6",
        Gretap "gretap", Ip6gretap "ip6gretap", Vxlan "vxlan", Wireguard "wireguard";
    Notification: L2 "l2-miss", L3 "l3-miss";
    Checksum: Udp "udp", ZeroTx "zero-udp6-tx", ZeroRx "zero-udp6-rx", RemoteTx "remote-tx", RemoteRx "remote-rx";
    Extension: GroupPolicy "group-policy", GenericProtocol "generic-protocol";
    WakeOn: Default "default", Any "any", Disconnect "disconnect", Magic "magic_pkt", Rekey "gtk_rekey_failure",
        Eap "eap_identity_req", Handshake "four_way_handshake", Rfkill "rfkill_release";
}

checked!(
    /// An address, with or without a prefix length.
    Prefix(String) = parse_prefix
);

fn parse_prefix(text: &str) -> Result<String, Refusal> {
    if text.parse::<Ip>().is_err() {
        text.parse::<InterfaceAddress>()?;
    }
    Ok(text.into())
}

checked!(
    /// A host and a port.
    Remote(String) = parse_remote
);

fn parse_remote(text: &str) -> Result<String, Refusal> {
    let is_remote = text
        .rsplit_once(':')
        .is_some_and(|(host, port)| url::Host::parse(host).is_ok() && port.parse::<u16>().is_ok());
    if is_remote {
        Ok(text.into())
    } else {
        Err(not_a(
            "a host with a port",
            text,
            "write it like vpn.example.com:51820",
        ))
    }
}

checked!(
    /// The last bits of an IPv6 address.
    Token(Ipv6Addr) = parse_token
);

fn parse_token(text: &str) -> Result<Ipv6Addr, Refusal> {
    text.parse()
        .map_err(|_| not_a("an IPv6 token", text, "write it like ::2"))
}

/// One key for both directions, or a map of them.
#[derive(Clone, Deserialize, Serialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a key, or a map of `input`, `output` and `private`"
)]
pub enum TunnelKeys {
    Number(u32),
    Text(String),
    Each(BTreeMap<KeyUse, Value>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KeyUse {
    Input,
    Output,
    Private,
}

/// What netplan can do only through a program that a node does not run.
#[derive(Clone, Serialize)]
pub enum NeedsAProgram {}

impl<'de> Deserialize<'de> for NeedsAProgram {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom(Refusal::new(
            "this is not supported: netplan needs NetworkManager or Open vSwitch for it, and the images have neither",
            "remove it",
        )))
    }
}
