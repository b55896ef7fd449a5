//! The names, addresses and times of a netplan file.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::{Mac, is_dns_name, is_name, is_word, not_a};

/// Declares enums that are written as words.
macro_rules! words {
    ($($name:ident: $($variant:ident $word:literal),+;)+) => {$(
        #[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),+
        }
    )+};
}

checked!(
    /// At most 15 letters, digits, `-`, `_` and `.`.
    InterfaceName(String) = parse_interface_name
);

fn parse_interface_name(text: &str) -> Result<String, Refusal> {
    if is_name(text, 15, "-_.") {
        Ok(text.into())
    } else {
        Err(not_a(
            "an interface name",
            text,
            "use at most 15 letters, digits, `-`, `_` and `.`",
        ))
    }
}

checked!(
    /// An interface's name, or a label for an ethernet that `match` finds.
    InterfaceId(String) = parse_interface_id
);

fn parse_interface_id(text: &str) -> Result<String, Refusal> {
    if is_name(text, 64, "-_.") {
        Ok(text.into())
    } else {
        parse_interface_name(text)
    }
}

checked!(
    /// A MAC address. Netplan also takes InfiniBand's, of 20 bytes.
    HardwareAddress(String) = parse_hardware_address
);

fn parse_hardware_address(text: &str) -> Result<String, Refusal> {
    let is_byte = |pair: &str| pair.len() == 2 && hex::decode(pair).is_ok();
    if text.split(':').count() == 20 && text.split(':').all(is_byte) {
        Ok(text.to_lowercase())
    } else {
        Ok(text.parse::<Mac>()?.0)
    }
}

checked!(
    /// A MAC address. Netplan also takes `permanent` and `random`.
    NewAddress(String) = parse_new_address
);

fn parse_new_address(text: &str) -> Result<String, Refusal> {
    match text {
        "permanent" | "random" => Ok(text.into()),
        _ => parse_hardware_address(text),
    }
}

checked!(
    /// An interface name, in which `*`, `?` and `[0-9]` work as in the shell.
    NamePattern(String) = parse_name_pattern
);

fn parse_name_pattern(text: &str) -> Result<String, Refusal> {
    if is_word(text, 64, "-_.*?[]") {
        Ok(text.into())
    } else {
        Err(not_a(
            "an interface name",
            text,
            "write it like eno1 or en*",
        ))
    }
}

checked!(
    /// An IPv4 or IPv6 address.
    #[derive(Copy)]
    Ip(IpAddr) = parse_ip
);

fn parse_ip(text: &str) -> Result<IpAddr, Refusal> {
    text.parse()
        .map_err(|_| not_a("an address", text, "write it like 10.0.0.1, one to an item"))
}

checked!(
    /// An address with its prefix length.
    #[derive(Copy)]
    InterfaceAddress(IpNet) = parse_interface_address
);

fn parse_interface_address(text: &str) -> Result<IpNet, Refusal> {
    // The crate alone would read 010 as 10, where other programs read 8.
    let net = text
        .split_once('/')
        .and_then(|(ip, length)| IpNet::new(ip.parse().ok()?, length.parse().ok()?).ok());
    net.ok_or_else(|| {
        not_a(
            "an address with a prefix length",
            text,
            "write it like 10.0.0.10/24",
        )
    })
}

checked!(
    /// A network, an address or `default`.
    Destination(String) = parse_destination
);

fn parse_destination(text: &str) -> Result<String, Refusal> {
    let text = text.to_lowercase();
    match text.parse::<InterfaceAddress>() {
        Ok(net) if *net != net.trunc() => Err(not_a(
            "the start of a network",
            &text,
            format!("did you mean `{}`?", net.trunc()),
        )),
        Err(_) if text != "default" && text.parse::<IpAddr>().is_err() => Err(not_a(
            "a network",
            &text,
            "write it like 10.1.0.0/16, or `default`",
        )),
        _ => Ok(text),
    }
}

checked!(
    /// A DNS domain. For netplan, one that starts with `~` only chooses the server.
    Domain(String) = parse_domain
);

fn parse_domain(text: &str) -> Result<String, Refusal> {
    if text == "~." {
        return Ok(text.into());
    }
    let domain = text.trim_end_matches('.').to_lowercase();
    if is_dns_name(domain.strip_prefix('~').unwrap_or(&domain)) {
        return Ok(domain);
    }
    Err(not_a(
        "a domain",
        text,
        "write it like example.com, one to an item",
    ))
}

/// A time in units of `unit` milliseconds, which a bare number counts too.
fn whole_units(text: &str, unit: u32) -> Option<u32> {
    let milliseconds =
        [("ms", 1), ("s", 1000), ("", unit)]
            .into_iter()
            .find_map(|(ending, scale)| {
                let number: u32 = text.strip_suffix(ending)?.parse().ok()?;
                number.checked_mul(scale)
            })?;
    if milliseconds.is_multiple_of(unit) {
        Some(milliseconds / unit)
    } else {
        None
    }
}

/// netplan takes a time as a number, or as text with a unit.
macro_rules! time {
    ($name:ident, $unit:literal, $milliseconds:literal) => {
        #[derive(Clone, Copy, Deserialize, serde::Serialize)]
        #[serde(try_from = "String")]
        pub struct $name(pub u32);

        impl TryFrom<String> for $name {
            type Error = crate::base::findings::Refusal;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                let hint = concat!("give a whole number of ", $unit);
                let time = whole_units(&text, $milliseconds);
                time.map(Self).ok_or_else(|| not_a("a time", &text, hint))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": ["integer", "string"]})
            }
        }
    };
}

time!(Milliseconds, "milliseconds", 1);
time!(Seconds, "seconds", 1000);

impl Destination {
    /// `default` takes the family of its gateway.
    pub fn network(&self, via: Option<IpAddr>) -> IpNet {
        let everything =
            || IpNet::new_assert(via.unwrap_or(Ipv4Addr::UNSPECIFIED.into()), 0).trunc();
        self.parse()
            .or_else(|_| self.parse::<IpAddr>().map(IpNet::from))
            .unwrap_or_else(|_| everything())
    }
}
