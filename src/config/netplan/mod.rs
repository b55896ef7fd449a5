//! A node's `network`: netplan version 2, as the user wrote it.

// These two come first, for their macros.
#[macro_use]
mod values;
#[macro_use]
pub mod more;

pub mod bond;
mod edit;
mod shapes;

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use more::{
    AccessPoints, ActivationMode, AddressGeneration, AddressKind, Auth, Checksum, DhcpIdentifier,
    DhcpOverrides, Extension, InfinibandMode, NeedsAProgram, Notification, Peer, Prefix,
    RaOverrides, Renderer, RouteType, RoutingRule, SwitchMode, Token, TunnelKeys, TunnelMode,
    WakeOn,
};
use shapes::{Version2, devices};
use values::{Destination, Domain, HardwareAddress, NamePattern, NewAddress, Seconds};

pub use shapes::AddressItem;
pub use values::{InterfaceAddress, InterfaceId, InterfaceName, Ip, Milliseconds};

pub type Devices<P = NoParameters> = BTreeMap<InterfaceId, Device<P>>;

#[derive(Clone, JsonSchema)]
#[schemars(untagged, rename = "NodeNetwork")]
pub enum Source {
    File(PathBuf),
    Inline(Box<Netplan>),
}

/// Netplan version 2. docs/networks.md says what each distro honours.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Netplan {
    /// The same again, as in a netplan file.
    pub network: Option<Box<Netplan>>,
    /// 2.
    #[schemars(with = "Option<u8>")]
    version: Option<Version2>,
    /// Has no effect: the distro's own network manager is used.
    renderer: Option<String>,
    /// Physical interfaces, by name.
    #[serde(deserialize_with = "devices")]
    pub ethernets: Devices,
    /// Each joins some of the ethernets.
    #[serde(deserialize_with = "devices")]
    pub bonds: Devices<bond::Parameters>,
    /// Each needs `id` and `link`.
    #[serde(deserialize_with = "devices")]
    pub vlans: Devices,
    /// Each joins other interfaces.
    #[serde(deserialize_with = "devices")]
    pub bridges: Devices<BridgeParameters>,
    /// Only on Ubuntu and Debian.
    #[serde(deserialize_with = "devices")]
    pub dummy_devices: Devices,
    /// Only on Ubuntu and Debian.
    #[serde(deserialize_with = "devices")]
    pub tunnels: Devices,
    /// Only on Ubuntu and Debian.
    #[serde(deserialize_with = "devices")]
    pub virtual_ethernets: Devices,
    /// Only on Ubuntu and Debian.
    #[serde(deserialize_with = "devices")]
    pub vrfs: Devices,
    /// Only on Ubuntu and Debian.
    #[serde(deserialize_with = "devices")]
    pub wifis: Devices,
    #[serde(rename = "modems")]
    #[schemars(skip)]
    _modems: Option<NeedsAProgram>,
    #[serde(rename = "nm-devices")]
    #[schemars(skip)]
    _nm_devices: Option<NeedsAProgram>,
    #[serde(rename = "openvswitch")]
    #[schemars(skip)]
    _openvswitch: Option<NeedsAProgram>,
}

with_more! {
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
        pub interfaces: Vec<InterfaceId>,
        /// Bonds and bridges.
        pub parameters: Option<P>,
        /// VLANs: the tag.
        pub id: Option<u32>,
        /// VLANs: the interface below.
        pub link: Option<InterfaceId>,
        /// Such as 10.0.0.10/24.
        #[schemars(with = "Vec<InterfaceAddress>")]
        pub addresses: Vec<AddressItem>,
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
        pub macaddress: Option<NewAddress>,
        /// Boot does not wait for it, where the distro would. Default: false.
        pub optional: bool,
        /// Has no effect, but for netplan's `sriov`.
        pub renderer: Option<Renderer>,
    }
    more {
        activation_mode: ActivationMode,
        critical: bool,
        dhcp_identifier: DhcpIdentifier,
        dhcp4_overrides: DhcpOverrides,
        dhcp6_overrides: DhcpOverrides,
        hairpin: bool,
        ignore_carrier: bool,
        ipv6_address_generation: AddressGeneration,
        ipv6_address_token: Token,
        ipv6_mtu: u16,
        ipv6_privacy: bool,
        neigh_suppress: bool,
        networkmanager: NeedsAProgram,
        openvswitch: NeedsAProgram,
        optional_addresses: Vec<AddressKind>,
        port_mac_learning: bool,
        ra_overrides: RaOverrides,
        routing_policy: Vec<RoutingRule>,
        // Ethernets and wireless interfaces.
        auth: Auth,
        emit_lldp: bool,
        wakeonlan: bool,
        generic_receive_offload: bool,
        generic_segmentation_offload: bool,
        large_receive_offload: bool,
        receive_checksum_offload: bool,
        tcp6_segmentation_offload: bool,
        tcp_segmentation_offload: bool,
        transmit_checksum_offload: bool,
        delay_virtual_functions_rebind: bool,
        embedded_switch_mode: SwitchMode,
        infiniband_mode: InfinibandMode,
        virtual_function_count: u16,
        access_points: AccessPoints,
        regulatory_domain: String,
        wakeonwlan: Vec<WakeOn>,
        // Virtual ethernets, VRFs and tunnels.
        peer: InterfaceId,
        table: u32,
        mode: TunnelMode,
        local: Ip,
        remote: Ip,
        ttl: u8,
        key: TunnelKeys,
        keys: TunnelKeys,
        mark: u32,
        port: u16,
        peers: Vec<Peer>,
        ageing: u32,
        aging: u32,
        arp_proxy: bool,
        checksums: Vec<Checksum>,
        do_not_fragment: bool,
        extensions: Vec<Extension>,
        flow_label: u32,
        limit: u32,
        mac_learning: bool,
        notifications: Vec<Notification>,
        port_range: Vec<u16>,
        short_circuit: bool,
        type_of_service: u8,
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

with_more! {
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
    more {
        ageing_time: Seconds,
        aging_time: Seconds,
        hello_time: Seconds,
        max_age: Seconds,
        path_cost: BTreeMap<InterfaceId, u32>,
        port_priority: BTreeMap<InterfaceId, u8>,
    }
}

with_more! {
    #[derive(Clone, Default, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    pub struct Match {
        /// The permanent address.
        pub macaddress: Option<HardwareAddress>,
        /// A name, or a pattern such as `en*`.
        pub name: Option<NamePattern>,
    }
    more {
        driver: Vec<NamePattern>,
    }
}

words! {
    LinkLocal: Ipv4 "ipv4", Ipv6 "ipv6";
    Scope: Global "global", Link "link", Host "host";
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Nameservers {
    /// The servers.
    pub addresses: Vec<Ip>,
    /// Domains to try.
    pub search: Vec<Domain>,
}

with_more! {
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
    more {
        advertised_mss: u32,
        advertised_receive_window: u32,
        congestion_window: u32,
        from: Prefix,
        mtu: u16,
        table: u32,
        r#type: RouteType,
    }
}
