//! Values that check themselves as they are read, so later code never meets a bad one.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

use super::findings::{Refusal, unless_secret};

/// Declares a type that is written as text: `checked!(Name(Inner) = parse_name)`.
macro_rules! checked {
    ($(#[$attribute:meta])* $name:ident($inner:ty) = $parse:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, schemars::JsonSchema)]
        $(#[$attribute])*
        #[schemars(with = "String")]
        pub struct $name(pub $inner);

        impl std::str::FromStr for $name {
            type Err = $crate::base::findings::Refusal;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let parse: fn(&str) -> Result<$inner, Self::Err> = $parse;
                parse(text.trim()).map(Self)
            }
        }

        impl std::ops::Deref for $name {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, f)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }
    };
}

pub(crate) use checked;

pub fn not_a(kind: &str, text: &str, hint: impl std::fmt::Display) -> Refusal {
    Refusal::new(format!("{} is not {kind}", unless_secret(text)), hint)
}

/// Whether it has 1 to `max_length` characters, each a letter, a digit or one of `punctuation`.
pub fn is_word(text: &str, max_length: usize, punctuation: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    (1..=max_length).contains(&text.len()) && text.chars().all(is_allowed)
}

/// A word that also starts and ends with a letter or a digit.
pub fn is_name(text: &str, max_length: usize, punctuation: &str) -> bool {
    is_word(text, max_length, punctuation) && text.trim_matches(|c: char| !c.is_ascii_alphanumeric()) == text
}

pub fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|label| is_name(label, 63, "-"))
}

fn ipv6_refusal() -> Refusal {
    Refusal::new("IPv6 is not possible here: Cozystack's cluster network is IPv4", "give an IPv4 address")
}

checked!(
    /// Lower-case letters, digits, `-` and `.`; at most 63 characters.
    Name(String) = parse_name
);

fn parse_name(text: &str) -> Result<String, Refusal> {
    if text.len() <= 63 && is_dns_name(text) && text == text.to_lowercase() {
        Ok(text.into())
    } else {
        Err(not_a(
            "a valid name",
            text,
            "use at most 63 lower-case letters, digits, `-` and `.`, with a letter or digit at each end",
        ))
    }
}

checked!(
    /// An IPv4 address.
    #[derive(Copy)]
    Address(Ipv4Addr) = parse_address
);

fn parse_address(text: &str) -> Result<Ipv4Addr, Refusal> {
    match text.parse::<Ipv4Addr>() {
        Ok(ip) if ip.is_loopback() || ip.is_unspecified() || ip.is_multicast() || ip.is_broadcast() => {
            Err(not_a("an address that other machines can reach", text, "give the address of a network interface"))
        }
        Ok(ip) => Ok(ip),
        Err(_) if text.parse::<Ipv6Addr>().is_ok() => Err(ipv6_refusal()),
        Err(_) => {
            Err(not_a("an IPv4 address", text, "write it like 10.0.0.10, with no prefix length and no leading zeros"))
        }
    }
}

impl Address {
    /// The network that is trusted with it by default. Beside a public address there are strangers.
    pub fn network(self) -> Cidr {
        Cidr(Ipv4Net::new_assert(self.0, if self.is_private() { 24 } else { 32 }).trunc())
    }
}

checked!(
    /// An IPv4 network, such as 10.0.0.0/16.
    #[derive(Copy)]
    Cidr(Ipv4Net) = parse_cidr
);

fn parse_cidr(text: &str) -> Result<Ipv4Net, Refusal> {
    match text.parse::<Ipv4Net>() {
        Ok(net) if net.to_string() == text && net == net.trunc() => Ok(net),
        Ok(net) => Err(not_a("the start of a network", text, format!("did you mean `{}`?", net.trunc()))),
        Err(_) if text.split(',').any(|part| part.trim().parse::<Ipv6Net>().is_ok()) => Err(ipv6_refusal()),
        Err(_) => Err(not_a("an IPv4 network", text, "write it like 10.0.0.0/16")),
    }
}

impl Cidr {
    pub fn overlaps(&self, other: &Cidr) -> bool {
        self.contains(&other.0) || other.contains(&self.0)
    }
}

checked!(
    /// A MAC address, in either case, with `:` or `-`.
    Mac(String) = parse_mac
);

fn parse_mac(text: &str) -> Result<String, Refusal> {
    let mac = text.to_lowercase().replace('-', ":");
    let is_mac = mac.len() == 17 && mac.split(':').all(|pair| pair.len() == 2 && hex::decode(pair).is_ok());
    if is_mac { Ok(mac) } else { Err(not_a("a MAC address", text, "write it like 52:54:00:12:34:56")) }
}

checked!(
    /// A DNS name or an IPv4 address.
    HostName(String) = parse_host_name
);

fn parse_host_name(text: &str) -> Result<String, Refusal> {
    let name = text.trim_end_matches('.').to_lowercase();
    if name.parse::<Ipv6Addr>().is_ok() || name.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return name.parse::<Address>().map(|address| address.to_string());
    }
    let is_valid = is_dns_name(&name) && name != "localhost";
    if is_valid { Ok(name) } else { Err(not_a("a host name", text, "write it like cozy.example.com")) }
}

checked!(
    /// A host, `HOST:PORT` or `https://HOST:PORT`.
    Endpoint(String) = parse_endpoint
);

fn parse_endpoint(text: &str) -> Result<String, Refusal> {
    let text = text.strip_prefix("https://").unwrap_or(text).trim_end_matches('/');
    match text.rsplit_once(':') {
        _ if text.starts_with('[') || text.parse::<Ipv6Addr>().is_ok() => Err(ipv6_refusal()),
        Some((host, port)) => match port.parse::<std::num::NonZeroU16>() {
            Ok(port) => Ok(format!("{}:{port}", host.parse::<HostName>()?)),
            Err(_) => Err(not_a("an endpoint", text, "write it like api.example.com or api.example.com:443")),
        },
        None => Ok(text.parse::<HostName>()?.0),
    }
}

impl Endpoint {
    pub fn host(&self) -> &str {
        self.split(':').next().unwrap_or(self)
    }

    pub fn url(&self, default_port: u16) -> String {
        if self.contains(':') { format!("https://{self}") } else { format!("https://{self}:{default_port}") }
    }
}

checked!(
    /// A SHA-256 digest, as 64 hex digits.
    Sha256(String) = parse_sha256
);

fn parse_sha256(text: &str) -> Result<String, Refusal> {
    let digest = text.strip_prefix("sha256:").unwrap_or(text).to_lowercase();
    let is_digest = digest.len() == 64 && hex::decode(&digest).is_ok();
    if is_digest {
        Ok(digest)
    } else {
        Err(Refusal::new("this is not a SHA-256 digest", "give the 64 hex digits that `sha256sum` prints"))
    }
}

impl Sha256 {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes)))
    }
}

checked!(
    /// An `http://` or `https://` URL with no password in it.
    Url(String) = parse_url
);

fn parse_url(text: &str) -> Result<String, Refusal> {
    match url::Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err(Refusal::new("a password in a URL would show in the node's process list", "use a URL that needs none"))
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.as_str().trim_end_matches('/').into()),
        _ => Err(Refusal::new("this is not an HTTP URL", "write it like https://mirror.example.com/path")),
    }
}

checked!(
    /// One line of an OpenSSH public key file.
    SshKey(String) = parse_ssh_key
);

fn parse_ssh_key(text: &str) -> Result<String, Refusal> {
    let text = text.replace('\t', " ");
    let words: Vec<_> = text.split_whitespace().collect();
    let key_at = words.windows(2).position(|pair| ssh_key::PublicKey::from_openssh(&pair.join(" ")).is_ok());
    // The options in front of it are one word, with spaces only inside quotes.
    let options = key_at.and_then(|at| shlex::split(&words[..at].join(" ")));
    let is_one_line = !text.contains(char::is_control) && !text.starts_with('#');
    if is_one_line && options.is_some_and(|options| options.len() <= 1) {
        Ok(text)
    } else if text.contains("PRIVATE KEY") {
        Err(Refusal::new("this is a private key", "give the `.pub` file beside it"))
    } else {
        let hint = "give one whole line of a `.pub` file, such as `ssh-ed25519 AAAA...`";
        Err(Refusal::new("this is not an OpenSSH public key", hint))
    }
}

checked!(
    /// The name of a package, a kernel module or an interface.
    Word(String) = parse_word
);

fn parse_word(text: &str) -> Result<String, Refusal> {
    if is_word(text, 200, "+-._:~{}") && !text.starts_with('-') {
        Ok(text.into())
    } else {
        Err(not_a("a plain name", text, "give one name an item"))
    }
}

/// Absolute, below the root, and the only way to spell it.
pub fn is_plain_path(text: &str) -> bool {
    text.strip_prefix('/').is_some_and(|rest| rest.split('/').all(|part| !matches!(part, "" | "." | "..")))
}

checked!(
    /// An absolute path on a machine.
    MachinePath(String) = parse_machine_path
);

fn parse_machine_path(text: &str) -> Result<String, Refusal> {
    let is_path = (text == "/" || is_plain_path(text)) && text.len() < 4096 && !text.contains(char::is_control);
    if is_path {
        Ok(text.into())
    } else {
        Err(not_a("a plain absolute path", text, "write it like /etc/motd, with no `..` and no slash at the end"))
    }
}

/// The last part of a URL.
pub fn file_name(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}
