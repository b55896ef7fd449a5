//! The section `installers`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::{Sha256, Url, is_word, not_a};

/// What means nothing to iPXE, GRUB, a kernel command line or an answer file.
const PLAIN: &str = "-._~:/%+=,@[]";

/// Where one distro's installer comes from, for `serve` and `iso --installer`. Under the name
/// `deploy`, the Debian mirror and the kernel arguments of the deploy system, for `--image`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Installer")]
pub struct InstallerSettings {
    /// A mirror or an unpacked DVD in place of the vendor's site. RHEL, Oracle Linux and SLES have
    /// no public one.
    pub source: Option<PlainUrl>,
    /// For `deploy` alone: the digest of the mirror's `InRelease`, in place of Debian's signature.
    pub sha256: Option<Sha256>,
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
    if is_word(&url, 300, PLAIN) {
        Ok(url)
    } else {
        Err(Refusal::new("this URL cannot stand in a boot script", hint))
    }
}

checked!(
    /// One kernel argument, with no spaces or quotes.
    KernelArg(String) = parse_kernel_arg
);

fn parse_kernel_arg(text: &str) -> Result<String, Refusal> {
    if text.starts_with(char::is_alphanumeric) && is_word(text, 300, &format!("{PLAIN};?")) {
        Ok(text.into())
    } else {
        Err(not_a(
            "a kernel argument",
            text,
            "give one an item, with no spaces or quotes",
        ))
    }
}
