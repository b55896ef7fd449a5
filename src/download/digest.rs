//! Digests, and the files in which vendors publish them.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, bail};
use sha2::Digest as _;

use super::http::Absent;
use crate::base::values::{Sha256, file_name};

/// Debian publishes only SHA-512 for its cloud images.
#[derive(Clone, Debug, PartialEq)]
pub enum Digest {
    Sha256(Sha256),
    Sha512(String),
}

impl Digest {
    pub fn from_hex(text: &str) -> Option<Self> {
        match hex::decode(text).ok()?.len() {
            32 => Some(Self::Sha256(Sha256(text.to_lowercase()))),
            64 => Some(Self::Sha512(text.to_lowercase())),
            _ => None,
        }
    }

    /// A file's digest by the same algorithm.
    pub fn measure(&self, path: &Path) -> io::Result<Self> {
        let mut hasher = self.hasher();
        hasher.read(File::open(path)?)?;
        Ok(hasher.digest())
    }

    pub fn is_of(&self, path: &Path) -> bool {
        self.measure(path).is_ok_and(|found| found == *self)
    }

    pub(super) fn hasher(&self) -> Hasher {
        match self {
            Self::Sha256(_) => Hasher::Sha256(sha2::Sha256::new()),
            Self::Sha512(_) => Hasher::Sha512(sha2::Sha512::new()),
        }
    }
}

impl From<Sha256> for Digest {
    fn from(digest: Sha256) -> Self {
        Self::Sha256(digest)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sha256(hex) => write!(f, "sha256:{hex}"),
            Self::Sha512(hex) => write!(f, "sha512:{hex}"),
        }
    }
}

pub fn sha256_of(path: &Path) -> io::Result<Sha256> {
    sha256_of_stream(File::open(path)?)
}

pub fn sha256_of_stream(stream: impl Read) -> io::Result<Sha256> {
    let mut hasher = Hasher::Sha256(sha2::Sha256::new());
    hasher.read(stream)?;
    Ok(Sha256(hasher.hex()))
}

pub(super) enum Hasher {
    Sha256(sha2::Sha256),
    Sha512(sha2::Sha512),
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(state) => state.update(bytes),
            Self::Sha512(state) => state.update(bytes),
        }
    }

    pub fn read(&mut self, stream: impl Read) -> io::Result<()> {
        let mut file = BufReader::with_capacity(1 << 18, stream);
        while let chunk @ [_, ..] = file.fill_buf()? {
            let length = chunk.len();
            self.update(chunk);
            file.consume(length);
        }
        Ok(())
    }

    fn hex(&self) -> String {
        match self {
            Self::Sha256(state) => hex::encode(state.clone().finalize()),
            Self::Sha512(state) => hex::encode(state.clone().finalize()),
        }
    }

    /// Of the bytes so far.
    pub fn digest(&self) -> Digest {
        match self {
            Self::Sha256(_) => Digest::Sha256(Sha256(self.hex())),
            Self::Sha512(_) => Digest::Sha512(self.hex()),
        }
    }
}

/// `HEX  NAME` as coreutils writes it, `SHA256 (NAME) = HEX` as BSD does, or `NAME = sha256:HEX`
/// from a `.treeinfo`.
fn entry(line: &str) -> Option<(&str, Digest)> {
    let (name, hex) = match line.split_whitespace().collect::<Vec<_>>()[..] {
        [hex, name] => (name.trim_start_matches('*'), hex),
        [_, name, "=", hex] => (name.trim_matches(['(', ')']), hex),
        [name, "=", digest] => (name, digest.split_once(':')?.1),
        [hex] => ("", hex),
        _ => return None,
    };
    Some((name.trim_start_matches("./"), Digest::from_hex(hex)?))
}

/// The digest that a checksum file gives for `url`. The longest name that ends the URL counts.
///
/// A file that is named after the download (`is_its_own`) may call it by another name, as happens
/// behind a `latest` link.
pub(super) fn listed(text: &str, url: &str, is_its_own: bool) -> Result<Digest> {
    let url = url.split('?').next().unwrap_or(url);
    let path = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
    let entries: Vec<_> = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(entry)
        .collect();
    let named = entries.iter().filter(|(name, _)| {
        path.strip_suffix(name)
            .is_some_and(|rest| rest.ends_with('/'))
    });
    match (named.max_by_key(|(name, _)| name.len()), &entries[..]) {
        (Some((_, digest)), _) => Ok(digest.clone()),
        (None, [(_, only)]) if is_its_own => Ok(only.clone()),
        (None, []) => bail!("it holds no SHA-256 or SHA-512 checksum"),
        (None, _) => bail!(Absent(format!("it does not list {}", file_name(&path)))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vendors_spelling_gives_the_digest_of_the_named_file() {
        let (right, wrong) = ("ab".repeat(32), "cd".repeat(32));
        for text in [
            format!("{wrong}  tool-arm64\n{right}  tool\n{wrong}  airgap-tool\n"),
            format!("\u{feff}{} *tool\r\n", right.to_uppercase()),
            format!("{wrong}  ./gtk/tool\n{right}  ./v1+a/tool\n{wrong}  ./tool\n"),
            format!(
                "-----BEGIN PGP SIGNED MESSAGE-----\n# tool: 5 bytes\nSHA256 (tool) = {right}\n"
            ),
            format!("[checksums]\nv1+a/tool = sha256:{right}\n[images]\nkernel = v1+a/tool\n"),
        ] {
            assert_eq!(
                listed(&text, "http://h/v1%2Ba/tool", false)
                    .unwrap()
                    .to_string(),
                format!("sha256:{right}")
            );
        }
    }

    #[test]
    fn a_query_is_no_part_of_the_files_name() {
        let text = format!("{}  disk.qcow2", "ab".repeat(32));
        assert!(listed(&text, "http://h/disk.qcow2?signature=a/b", false).is_ok());
    }

    #[test]
    fn another_name_counts_only_in_the_downloads_own_checksum_file() {
        for text in [
            format!("{}  disk-20260101.qcow2", "ab".repeat(64)),
            "ab".repeat(64),
        ] {
            assert!(matches!(
                listed(&text, "http://h/disk.qcow2", true),
                Ok(Digest::Sha512(_))
            ));
            let refused = listed(&text, "http://h/disk.qcow2", false).unwrap_err();
            assert_eq!(refused.to_string(), "it does not list disk.qcow2");
        }
        assert!(listed("<html>Sign in</html>", "http://h/disk.qcow2", true).is_err());
    }
}
