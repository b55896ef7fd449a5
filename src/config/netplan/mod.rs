//! The part of netplan version 2 that a node's `network` may use, as the user wrote it.

pub mod bond;
mod values;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

use crate::base::values::Mac;
use values::{Destination, Domain, InterfaceAddress, Ip, NamePattern, Seconds};

pub use values::{InterfaceName, Milliseconds};

#[derive(Clone, JsonSchema)]
#[schemars(untagged, rename = "NodeNetwork")]
pub enum Source {
    File(PathBuf),
    Inline(Box<Netplan>),
}

/// By hand, as serde's untagged enums lose the position of what is wrong.
impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Source;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("netplan settings, or the path of a file of them")
            }

            fn visit_str<E>(self, path: &str) -> Result<Source, E> {
                Ok(Source::File(path.into()))
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Source, M::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Source::Inline)
            }
        }

        from.deserialize_any(Either)
    }
}

/// Netplan version 2. docs/networks.md says what each distro honours.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Netplan {
    /// The same again, as in a netplan file.
    pub network: Option<Box<Netplan>>,
    /// 2.
    pub version: Option<u8>,
    /// Has no effect: the distro's own network manager is used.
    renderer: Option<String>,
    /// Physical interfaces, by name.
    pub ethernets: BTreeMap<InterfaceName, Device>,
    /// Each joins some of the ethernets.
    pub bonds: BTreeMap<InterfaceName, Device<bond::Parameters>>,
    /// Each needs `id` and `link`.
    pub vlans: BTreeMap<InterfaceName, Device>,
    /// Each joins other interfaces.
    pub bridges: BTreeMap<InterfaceName, Device<BridgeParameters>>,
    /// Version 1, which is known only to be refused well.
    #[schemars(skip)]
    pub config: Option<de::IgnoredAny>,
}

/// One type for every kind, as `flatten` would lose positions too. Keys of another kind are refused
/// later.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    bound = "P: Deserialize<'de> + Default"
)]
#[schemars(
    rename = "Device{P}",
    description = "An interface.",
    bound = "P: JsonSchema + Default"
)]
pub struct Device<P = NoParameters> {
    /// Ethernets: how to find it, where its name is not known.
    pub r#match: Option<Match>,
    /// Ethernets: a new name for the one that `match.macaddress` finds.
    pub set_name: Option<InterfaceName>,
    /// Bonds and bridges: the members.
    pub interfaces: Vec<InterfaceName>,
    /// Bonds and bridges.
    pub parameters: Option<P>,
    /// VLANs: the tag.
    pub id: Option<u16>,
    /// VLANs: the interface below.
    pub link: Option<InterfaceName>,
    /// Such as 10.0.0.10/24.
    pub addresses: Vec<InterfaceAddress>,
    /// Default: false.
    pub dhcp4: bool,
    /// Default: false.
    pub dhcp6: bool,
    /// Whether IPv6 router advertisements count.
    pub accept_ra: Option<bool>,
    /// `[]` for no IPv6 link-local address.
    pub link_local: Option<Vec<LinkLocal>>,
    /// The same as a route to `default`.
    pub gateway4: Option<Ip>,
    /// The same for IPv6.
    pub gateway6: Option<Ip>,
    /// Static routes.
    pub routes: Vec<Route>,
    /// DNS.
    pub nameservers: Nameservers,
    /// In bytes.
    pub mtu: Option<u16>,
    /// In place of its own.
    pub macaddress: Option<Mac>,
    /// Boot does not wait for it, where the distro would. Default: false.
    pub optional: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct BridgeParameters {
    /// As in netplan, the default is true once there are `parameters`.
    pub stp: Option<bool>,
    /// The lowest becomes the root bridge.
    pub priority: Option<u16>,
    /// In seconds.
    pub forward_delay: Option<Seconds>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Match {
    /// The permanent address.
    pub macaddress: Option<Mac>,
    /// A name, or a pattern such as `en*`.
    pub name: Option<NamePattern>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LinkLocal {
    Ipv6,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Nameservers {
    /// The servers.
    pub addresses: Vec<Ip>,
    /// Domains to try.
    pub search: Vec<Domain>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Route {
    /// A network, or `default`.
    pub to: Destination,
    /// The gateway. Without one, the network is on the link.
    pub via: Option<Ip>,
    /// The lowest wins.
    pub metric: Option<u32>,
    /// For a gateway outside the interface's own networks. Default: false.
    #[serde(default)]
    pub on_link: bool,
    /// `link` where there is no `via`, which is also the default.
    pub scope: Option<Scope>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Global,
    Link,
}
