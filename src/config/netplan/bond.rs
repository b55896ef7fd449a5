//! Bond options, which netplan, the kernel and networkd each name in their own way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::more::{ArpTargets, ArpValidate};
use super::values::Seconds;
use super::{InterfaceId, Milliseconds};
use crate::base::values::Address;

with_more! {
    #[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
    #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
    #[schemars(rename = "BondParameters")]
    pub struct Parameters {
        /// Default: `balance-rr`.
        pub mode: Option<Mode>,
        /// For `802.3ad`.
        pub lacp_rate: Option<LacpRate>,
        /// For `802.3ad`.
        pub ad_select: Option<AdSelect>,
        /// For `802.3ad`: how many members must be up.
        pub min_links: Option<u16>,
        /// What spreads the traffic.
        pub transmit_hash_policy: Option<HashPolicy>,
        /// In milliseconds.
        pub mii_monitor_interval: Option<Milliseconds>,
        /// In milliseconds.
        pub up_delay: Option<Milliseconds>,
        /// In milliseconds.
        pub down_delay: Option<Milliseconds>,
        /// In milliseconds.
        pub arp_interval: Option<Milliseconds>,
        /// Whom `arp-interval` asks.
        pub arp_ip_targets: Vec<Address>,
        /// For `active-backup`, `balance-tlb` and `balance-alb`: the member to prefer.
        pub primary: Option<InterfaceId>,
        /// When `primary` takes over again.
        pub primary_reselect_policy: Option<Reselect>,
        /// For `active-backup`.
        pub fail_over_mac_policy: Option<FailOverMac>,
        /// How many announcements follow a failover.
        #[serde(alias = "gratuitious-arp")]
        pub gratuitous_arp: Option<u8>,
    }
    more {
        all_members_active: bool,
        all_slaves_active: bool,
        arp_all_targets: ArpTargets,
        arp_validate: ArpValidate,
        learn_packet_interval: Seconds,
        packets_per_member: u16,
        packets_per_slave: u16,
        resend_igmp: u8,
    }
}

words! {
    Mode: RoundRobin "balance-rr", ActiveBackup "active-backup", Xor "balance-xor", Broadcast "broadcast",
        Lacp "802.3ad", Tlb "balance-tlb", Alb "balance-alb";
    LacpRate: Slow "slow", Fast "fast";
    AdSelect: Stable "stable", Bandwidth "bandwidth", Count "count";
    HashPolicy: L2 "layer2", L23 "layer2+3", L34 "layer3+4", Encap23 "encap2+3", Encap34 "encap3+4";
    Reselect: Always "always", Better "better", Failure "failure";
    FailOverMac: None "none", Active "active", Follow "follow";
}

pub struct Setting {
    pub kernel: &'static str,
    /// `primary` has none: there it is a setting of the member.
    pub networkd: Option<&'static str>,
    pub value: Value,
}

impl Setting {
    pub fn text(&self) -> String {
        self.value
            .as_str()
            .map_or_else(|| self.value.to_string(), str::to_owned)
    }
}

impl Parameters {
    /// Those that are set, with the values that the kernel takes.
    pub fn settings(&self) -> impl Iterator<Item = Setting> {
        let targets = self
            .arp_ip_targets
            .iter()
            .map(Address::to_string)
            .reduce(|all, next| format!("{all},{next}"));
        let all = [
            (
                "mode",
                Some("Mode"),
                json!(self.mode.unwrap_or(Mode::RoundRobin)),
            ),
            ("lacp_rate", Some("LACPTransmitRate"), json!(self.lacp_rate)),
            ("ad_select", Some("AdSelect"), json!(self.ad_select)),
            ("min_links", Some("MinLinks"), json!(self.min_links)),
            (
                "xmit_hash_policy",
                Some("TransmitHashPolicy"),
                json!(self.transmit_hash_policy),
            ),
            (
                "miimon",
                Some("MIIMonitorSec"),
                json!(self.mii_monitor_interval),
            ),
            ("updelay", Some("UpDelaySec"), json!(self.up_delay)),
            ("downdelay", Some("DownDelaySec"), json!(self.down_delay)),
            (
                "arp_interval",
                Some("ARPIntervalSec"),
                json!(self.arp_interval),
            ),
            ("arp_ip_target", Some("ARPIPTargets"), json!(targets)),
            ("primary", None, json!(self.primary)),
            (
                "primary_reselect",
                Some("PrimaryReselectPolicy"),
                json!(self.primary_reselect_policy),
            ),
            (
                "fail_over_mac",
                Some("FailOverMACPolicy"),
                json!(self.fail_over_mac_policy),
            ),
            (
                "num_grat_arp",
                Some("GratuitousARP"),
                json!(self.gratuitous_arp),
            ),
        ];
        let set = all.into_iter().filter(|(_, _, value)| !value.is_null());
        set.map(|(kernel, networkd, value)| Setting {
            kernel,
            networkd,
            value,
        })
    }

    /// Each key that would be ignored, or for which NetworkManager would refuse the whole bond,
    /// with what it needs.
    pub fn mismatches(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let is_on = |time: Option<Milliseconds>| time.is_some_and(|time| time.0 > 0);
        let (is_lacp, asks_by_arp) = (self.mode == Some(Mode::Lacp), is_on(self.arp_interval));
        let can_ask_by_arp = !matches!(self.mode, Some(Mode::Lacp | Mode::Tlb | Mode::Alb));
        let watches_carrier = is_on(self.mii_monitor_interval);
        let rules = [
            (
                "lacp-rate",
                self.lacp_rate == Some(LacpRate::Fast) && !is_lacp,
                "`mode: 802.3ad`",
            ),
            (
                "primary",
                self.primary.is_some()
                    && !matches!(self.mode, Some(Mode::ActiveBackup | Mode::Tlb | Mode::Alb)),
                "`mode: active-backup`",
            ),
            (
                "up-delay",
                is_on(self.up_delay) && !watches_carrier,
                "`mii-monitor-interval`",
            ),
            (
                "down-delay",
                is_on(self.down_delay) && !watches_carrier,
                "`mii-monitor-interval`",
            ),
            (
                "arp-interval",
                asks_by_arp && self.arp_ip_targets.is_empty(),
                "`arp-ip-targets`",
            ),
            (
                "arp-interval",
                asks_by_arp && watches_carrier,
                "no `mii-monitor-interval`",
            ),
            (
                "arp-interval",
                asks_by_arp && !can_ask_by_arp,
                "a mode such as `active-backup`",
            ),
            (
                "arp-ip-targets",
                !asks_by_arp && !self.arp_ip_targets.is_empty(),
                "`arp-interval`",
            ),
        ];
        rules
            .into_iter()
            .filter(|(_, is_broken, _)| *is_broken)
            .map(|(key, _, needs)| (key, needs))
    }
}
