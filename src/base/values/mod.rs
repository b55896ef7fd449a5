//! Values that check themselves as they are read, so later code never meets a bad one.

#[macro_use]
mod checked;
mod image;
mod network;
mod ssh_key;

use schemars::Schema;
use serde_json::json;

use super::findings::{Refusal, unless_secret};

pub use image::{DOCKER_HUB, Image, is_registry, is_repository};
pub use network::{Address, Cidr, Endpoint, HostName, Mac, Url, file_name};
pub use ssh_key::SshKey;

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
    is_word(text, max_length, punctuation)
        && text.trim_matches(|c: char| !c.is_ascii_alphanumeric()) == text
}

pub fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|label| is_name(label, 63, "-"))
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
    /// A SHA-256 digest, as 64 hex digits.
    Sha256(String) = parse_sha256
);

fn parse_sha256(text: &str) -> Result<String, Refusal> {
    let digest = text.strip_prefix("sha256:").unwrap_or(text).to_lowercase();
    let is_digest = digest.len() == 64 && hex::decode(&digest).is_ok();
    if is_digest {
        Ok(digest)
    } else {
        Err(Refusal::new(
            "this is not a SHA-256 digest",
            "give the 64 hex digits that `sha256sum` prints",
        ))
    }
}

impl Sha256 {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes)))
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

/// By the most lenient rules of useradd. If that fails, Ignition stops the boot, and cloud-init
/// makes no more users.
pub fn check_user_name(text: &str) -> Result<(), Refusal> {
    if is_word(text, 32, "._-$@") && !text.starts_with('-') {
        Ok(())
    } else {
        Err(not_a(
            "a user's name",
            text,
            "use at most 32 letters, digits, `_` and `-`; a full name goes in `gecos`",
        ))
    }
}

/// Absolute, below the root, and the only way to spell it.
pub fn is_plain_path(text: &str) -> bool {
    text.strip_prefix('/')
        .is_some_and(|rest| rest.split('/').all(|part| !matches!(part, "" | "." | "..")))
}

checked!(
    /// An absolute path on a machine.
    MachinePath(String) = parse_machine_path
);

fn parse_machine_path(text: &str) -> Result<String, Refusal> {
    let is_path = (text == "/" || is_plain_path(text))
        && text.len() < 4096
        && !text.contains(char::is_control);
    if is_path {
        Ok(text.into())
    } else {
        Err(not_a(
            "a plain absolute path",
            text,
            "write it like /etc/motd, with no `..` and no slash at the end",
        ))
    }
}

/// For text that people leave unquoted, and that an editor then takes for a number or a boolean.
pub fn any_scalar(schema: &mut Schema) {
    schema.insert("type".into(), json!(["string", "number", "boolean"]));
}
