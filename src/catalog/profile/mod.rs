//! What is known about each distro. The data is in `profiles/`; users can bring their own.

mod load;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::base::assets::NodeScripts;
use crate::base::findings::Refusal;
use crate::base::values::{Word, is_plain_path, is_word, not_a};
use crate::base::yaml::Map;

pub use load::{Profiles, built_in_names, name_of_file, normalised_name};

#[derive(Deserialize)]
pub struct Profile {
    /// The file's name without its ending.
    #[serde(skip)]
    pub name: String,
    /// A built-in profile whose keys this one inherits: maps merge, lists replace.
    pub extends: Option<String>,
    pub title: String,
    pub format: Format,
    /// How a static network is written.
    #[serde(default)]
    pub network: NetworkForm,
    pub ignition: Option<Ignition>,
    /// `ID` in /etc/os-release.
    pub os_id: String,
    /// What `VERSION_ID` starts with.
    pub os_version: Option<String>,
    pub bin_dir: Folder,
    /// The files of `scripts/node/` that supply `install_packages`.
    pub scripts: Vec<Script>,
    #[serde(default)]
    pub packages: Vec<Word>,
    /// For the running kernel, with placeholders such as `{kernel}`.
    #[serde(default)]
    pub kernel_packages: Vec<Word>,
    /// The same, where some kernels have no such package.
    #[serde(default)]
    pub optional_kernel_packages: Vec<Word>,
    /// Upgraded whenever dnf installs others, which could break them.
    #[serde(default)]
    pub upgraded_packages: Vec<Word>,
    /// Where packages go when they leave the mirror.
    #[serde(default)]
    pub archives: Vec<String>,
    pub modules: Vec<Word>,
    #[serde(default)]
    pub optional_modules: Vec<Word>,
    #[serde(default)]
    pub kubelet_args: Vec<String>,
    pub ca_trust: Option<CaTrust>,
    pub selinux: Option<Addon>,
    pub zfs: Option<Zfs>,
    pub drbd_dkms: Option<Addon>,
    #[serde(default)]
    pub drbd_loader: DrbdLoader,
    pub tested: Tested,
    /// What is known not to work.
    #[serde(default)]
    pub limits: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    CloudInit,
    Ignition,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkForm {
    /// cloud-init's version 2, which it hands to netplan as it is.
    Netplan,
    /// cloud-init's version 1, in which bond options reach NetworkManager and sysconfig.
    #[default]
    V1,
    /// The same, where cloud-init writes for wicked, which it does less well.
    Wicked,
    Networkd,
    /// NetworkManager's.
    Keyfiles,
}

#[derive(Deserialize)]
pub struct Ignition {
    /// Who gets the SSH keys.
    pub user: Word,
    /// What `iso` can make, if anything.
    pub medium: Option<Medium>,
    /// Where Ignition can write. `/` leaves out the system's own folders.
    pub writable: Vec<PathBuf>,
    /// Writable too, but only once the system has booted.
    #[serde(default)]
    pub mounted_late: Vec<PathBuf>,
    /// Text by path.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Paths to link to /dev/null.
    #[serde(default)]
    pub masked: Vec<String>,
    /// The file in which the line `zfs` turns ZFS on.
    pub zfs_extension: Option<String>,
    /// A patch for the pod spec of LINSTOR's satellites on this distro.
    pub satellite_pod: Option<Map>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Medium {
    /// A volume labelled `ignition`.
    Volume,
    /// The embed area of a live ISO.
    LiveIso,
}

/// How LINSTOR's satellites get the DRBD module. All but `stock` have a file in
/// `templates/kubernetes/`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DrbdLoader {
    /// The one that Piraeus chooses. It also accepts a DRBD 9 that the host has loaded.
    #[default]
    Stock,
    None,
    Trixie,
    Resolute,
}

#[derive(Clone, Deserialize)]
pub struct Addon {
    pub packages: Vec<Word>,
    #[serde(default)]
    pub repositories: Vec<Repository>,
}

#[derive(Deserialize)]
pub struct Zfs {
    /// Whether `host.zfs: auto` tries it.
    pub auto: bool,
    /// Why it does not.
    pub note: Option<String>,
    #[serde(default)]
    pub stock_kernel_only: bool,
    pub packages: Vec<Word>,
    #[serde(default)]
    pub repositories: Vec<Repository>,
}

#[derive(Clone, Deserialize)]
pub struct Repository {
    pub name: Word,
    pub url: String,
    pub key: Option<String>,
}

/// Where extra CA certificates go, and the command that makes them count.
#[derive(Deserialize)]
pub struct CaTrust {
    pub dir: Folder,
    pub update: Vec<String>,
}

#[derive(Deserialize)]
pub struct Tested {
    pub level: Evidence,
    pub detail: String,
}

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    #[strum(to_string = "booted")]
    Booted,
    #[strum(to_string = "exercised against stand-ins")]
    StandIns,
    #[strum(to_string = "only validated")]
    Validated,
}

checked!(Folder(String) = parse_folder);

fn parse_folder(text: &str) -> Result<String, Refusal> {
    let path = text.trim_end_matches('/');
    if is_word(path, 200, "/-_.") && is_plain_path(path) {
        Ok(path.into())
    } else {
        Err(not_a(
            "a plain absolute path",
            text,
            "write it like /usr/local/bin",
        ))
    }
}

checked!(Script(String) = parse_script);

fn parse_script(text: &str) -> Result<String, Refusal> {
    match NodeScripts::get(&format!("{text}.sh")) {
        Some(_) => Ok(text.into()),
        None => Err(not_a(
            "a part of the node program",
            text,
            "extend a built-in profile and leave `scripts` out",
        )),
    }
}
