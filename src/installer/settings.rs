//! The cluster file's `installers`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::catalogue::{Entry, Files};
use crate::artifact::Architecture;
use crate::checked;
use crate::cluster::Cluster;
use crate::config::Url;
use crate::config::values::{is_word, not_a};
use crate::findings::{Refusal, unless_secret};
use crate::profile::{Profile, normalised_name};
use crate::yaml::Report;

/// What means nothing to iPXE, GRUB, a kernel command line or an answer file.
const PLAIN: &str = "-._~:/%+=,@[]";

/// Where one distro's installer comes from, for `serve` and `iso --installer`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Installer")]
pub struct Settings {
    /// A mirror or an unpacked DVD in place of the vendor's site. RHEL, Oracle Linux and SLES have no public one.
    pub source: Option<PlainUrl>,
    /// Your own copy of the installer's kernel. It is served as it is.
    pub kernel: Option<PathBuf>,
    /// Your own copy of the installer's initrd.
    pub initrd: Option<PathBuf>,
    /// Your own copy of Ubuntu's live server ISO, or of Fedora CoreOS's live root file system.
    pub image: Option<PathBuf>,
    /// More arguments for the installer's kernel, such as `console=ttyS0,115200`.
    pub kernel_args: Vec<KernelArg>,
}

checked!(
    /// An `http://` or `https://` URL of a folder, with no query.
    PlainUrl(String) = parse_plain_url
);

fn parse_plain_url(text: &str) -> Result<String, Refusal> {
    let hint = format!("use only letters, digits and `{PLAIN}` in it, and at most 300 of them");
    let Url(url) = text.parse()?;
    if is_word(&url, 300, PLAIN) { Ok(url) } else { Err(Refusal::new("this URL cannot stand in a boot script", hint)) }
}

checked!(
    /// One kernel argument, with no spaces or quotes.
    KernelArg(String) = parse_kernel_arg
);

fn parse_kernel_arg(text: &str) -> Result<String, Refusal> {
    if text.starts_with(char::is_alphanumeric) && is_word(text, 300, &format!("{PLAIN};?")) {
        Ok(text.into())
    } else {
        Err(not_a("a kernel argument", text, "give one an item, with no spaces or quotes"))
    }
}

pub fn of(cluster: &Cluster, profile: &Profile) -> Settings {
    let wanted = normalised_name(&profile.name);
    let found = cluster.config.installers.iter().find(|(distro, _)| normalised_name(distro) == wanted);
    found.map(|(_, settings)| settings.clone()).unwrap_or_default()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    if cluster.config.installers.is_empty() {
        return;
    }
    let mut unclaimed: BTreeMap<_, _> =
        cluster.profiles().into_iter().map(|profile| (normalised_name(&profile.name), profile)).collect();
    for (distro, settings) in &cluster.config.installers {
        let at = format!("installers.{distro}");
        let Some(profile) = unclaimed.remove(&normalised_name(distro)) else {
            let message = format!("no machine runs {}, or it is listed twice", unless_secret(distro));
            report.error(at, message, "name each distro of the cluster at most once");
            continue;
        };
        let Some(entry) = report.accept(&at, Entry::of(profile, Architecture::Amd64)) else { continue };
        if settings.kernel.is_some() != settings.initrd.is_some() {
            report.error(&at, "a `kernel` and its `initrd` belong together", "give both, or neither");
        }
        if settings.image.is_some() && matches!(entry.files, Files::Listed { .. }) {
            let message = format!("the installer of {} takes no `image`", profile.title);
            report.error(format!("{at}.image"), message, "unpack it on a web server, and name that as `source`");
        }
    }
}
