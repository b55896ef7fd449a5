//! The section `host`: how the operating system is prepared.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::{Address, HostName, MachinePath, Url, Word, is_word, not_a};

const NONE: &str = "none";

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    /// `auto` tries ZFS where the distro has it ready, and warns if that fails. `true` insists.
    /// Default: `auto`.
    pub zfs: Option<ZfsChoice>,
    /// Prepares for virtual machines: KVM, vhost and device ownership. Default: true.
    pub kubevirt: Option<bool>,
    /// Builds DRBD on the host with DKMS, for Secure Boot on Ubuntu. Default: false.
    pub drbd_dkms: Option<bool>,
    /// `allow-cluster` admits the cluster's ranges, the API, 80 and 443; `open` admits everything;
    /// `keep` adds nothing. Default: `allow-cluster`.
    pub firewall: Option<Firewall>,
    /// Keeps pods from the metadata service, and so from user-data. Default: true.
    pub metadata_guard: Option<bool>,
    /// More addresses to guard, beside the provider's.
    pub metadata_addresses: Vec<Address>,
    /// More packages to install.
    pub packages: Vec<Word>,
    /// The URL of your copy of the distro's packages, or `none` for a baked image. Either turns off
    /// the image's own sources.
    pub package_mirror: Option<UrlOrNone>,
    /// More sources of packages: `URL SUITE COMPONENT...` for apt, and a URL for dnf and zypper.
    pub package_sources: Vec<PackageSource>,
    /// Armoured OpenPGP keys that may sign packages, beside the distro's own.
    pub package_keys: Vec<PathBuf>,
    /// More kernel modules, which must load.
    pub modules: Vec<Word>,
    /// More sysctls. They win over cozybake's.
    pub sysctls: BTreeMap<SysctlKey, SysctlValue>,
    /// More files.
    pub files: Vec<ExtraFile>,
    /// PEM files with certificate authorities to trust, also for registries.
    pub ca_certificates: Vec<PathBuf>,
    /// Time servers, for chrony or systemd-timesyncd.
    pub ntp_servers: Vec<HostName>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(transform = |schema: &mut schemars::Schema| *schema = schemars::json_schema!({"enum": ["auto", true, false]}))]
pub enum ZfsChoice {
    Auto,
    True,
    False,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Firewall {
    #[default]
    AllowCluster,
    Open,
    Keep,
}

impl Host {
    pub fn over(&self, base: &Self) -> Self {
        Self {
            zfs: self.zfs.or(base.zfs),
            kubevirt: self.kubevirt.or(base.kubevirt),
            drbd_dkms: self.drbd_dkms.or(base.drbd_dkms),
            firewall: self.firewall.or(base.firewall),
            metadata_guard: self.metadata_guard.or(base.metadata_guard),
            metadata_addresses: [&base.metadata_addresses[..], &self.metadata_addresses].concat(),
            packages: [&base.packages[..], &self.packages].concat(),
            package_mirror: self.package_mirror.clone().or(base.package_mirror.clone()),
            package_sources: [&base.package_sources[..], &self.package_sources].concat(),
            package_keys: [&base.package_keys[..], &self.package_keys].concat(),
            modules: [&base.modules[..], &self.modules].concat(),
            files: [&base.files[..], &self.files].concat(),
            ca_certificates: [&base.ca_certificates[..], &self.ca_certificates].concat(),
            ntp_servers: [&base.ntp_servers[..], &self.ntp_servers].concat(),
            sysctls: base
                .sysctls
                .clone()
                .into_iter()
                .chain(self.sysctls.clone())
                .collect(),
        }
    }

    pub fn has_kubevirt(&self) -> bool {
        self.kubevirt.unwrap_or(true)
    }
}

checked!(
    /// The URL of a folder, or `none`.
    UrlOrNone(String) = parse_folder_or_none
);

fn parse_folder_or_none(text: &str) -> Result<String, Refusal> {
    if text.eq_ignore_ascii_case(NONE) {
        Ok(NONE.into())
    } else {
        parse_folder(text)
    }
}

impl UrlOrNone {
    pub fn url(&self) -> Option<&str> {
        Some(self.as_str()).filter(|text| *text != NONE)
    }
}

/// It has to mean the same to apt, dnf and zypper.
fn parse_folder(text: &str) -> Result<String, Refusal> {
    let Url(url) = text.parse()?;
    if is_word(&url, 400, "-._~:/%+=@$[]") && !text.contains(char::is_whitespace) {
        Ok(url)
    } else {
        Err(Refusal::new(
            "this is not the plain URL of a folder",
            "write it like https://mirror.example.com/debian, with no `?`, `#` or space",
        ))
    }
}

checked!(
    /// A URL, and for apt a suite and its components.
    PackageSource(String) = parse_package_source
);

fn parse_package_source(text: &str) -> Result<String, Refusal> {
    let mut words = text.split_whitespace().skip_while(|word| *word == "deb");
    let mut source = parse_folder(words.next().unwrap_or_default())?;
    for word in words {
        if !is_word(word, 100, "-._/+{}") {
            let hint = "write it like `https://mirror.example.com/debian trixie contrib`";
            return Err(not_a("a suite or a component", word, hint));
        }
        source += &format!(" {word}");
    }
    Ok(source)
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtraFile {
    /// Where it goes on the machine.
    pub path: MachinePath,
    /// Its text.
    #[serde(default, deserialize_with = "shared_text")]
    #[schemars(with = "Option<String>")]
    pub content: Option<Arc<str>>,
    /// Or a file to copy, byte for byte.
    pub source: Option<PathBuf>,
    /// Default: 0644.
    pub mode: Option<Mode>,
}

/// Every machine holds a copy of the cluster's `host`, and a file's text can be large.
fn shared_text<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Arc<str>>, D::Error> {
    Ok(Option::<String>::deserialize(from)?.map(Arc::from))
}

checked!(
    /// Permissions in octal.
    #[schemars(transform = crate::base::values::any_scalar)]
    Mode(String) = parse_mode
);

fn parse_mode(text: &str) -> Result<String, Refusal> {
    match u32::from_str_radix(text.trim_start_matches("0o"), 8) {
        Ok(mode @ 0..=0o777) => Ok(format!("{mode:04o}")),
        _ => Err(not_a(
            "a file mode",
            text,
            "write it in octal, like 0644, without setuid or sticky bits",
        )),
    }
}

checked!(
    /// Such as `vm.max_map_count`.
    SysctlKey(String) = parse_sysctl_key
);

fn parse_sysctl_key(text: &str) -> Result<String, Refusal> {
    let is_dotted =
        text.starts_with(char::is_alphabetic) && text.contains('.') && !text.contains("..");
    if is_dotted && is_word(text, 200, "._-/") {
        Ok(text.into())
    } else {
        Err(not_a("a sysctl", text, "write it like vm.max_map_count"))
    }
}

checked!(
    /// One line.
    #[schemars(transform = crate::base::values::any_scalar)]
    SysctlValue(String) = parse_sysctl_value
);

fn parse_sysctl_value(text: &str) -> Result<String, Refusal> {
    if text.is_empty() || text.contains(|c: char| c.is_control() && c != '\t') {
        Err(Refusal::new(
            "a sysctl's value is one line of text",
            "write it as `sysctl -n` prints it",
        ))
    } else {
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
