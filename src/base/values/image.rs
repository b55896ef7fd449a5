//! References to container images, by the rules of Docker and containerd.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

use super::{Sha256, is_dns_name, is_name, is_word, not_a};
use crate::base::findings::Refusal;

pub const DOCKER_HUB: &str = "docker.io";

/// A container image, such as `busybox:1.37` or `ghcr.io/team/app@sha256:DIGEST`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(with = "String")]
pub struct Image {
    pub registry: String,
    pub repository: String,
    /// `latest` if there is no digest either.
    pub tag: Option<String>,
    pub digest: Option<Sha256>,
}

/// `HOST` or `HOST:PORT`.
pub fn is_registry(text: &str) -> bool {
    let (host, port) = text.split_once(':').unwrap_or((text, "1"));
    is_dns_name(host) && port.parse::<u16>().is_ok() && is_word(port, 5, "")
}

pub fn is_repository(text: &str) -> bool {
    text.split('/').all(|part| is_name(part, 255, "._-")) && text == text.to_lowercase()
}

impl Image {
    /// For a reference that starts with its registry, even one whose name has no dot.
    pub fn with_registry(text: &str) -> Result<Self, Refusal> {
        let read = || {
            let (registry, rest) = text.split_once('/')?;
            let (rest, digest) = match rest.split_once("@sha256:") {
                Some((rest, digest)) => (rest, Some(digest.parse().ok()?)),
                None => (rest, None),
            };
            let (repository, tag) = match rest.split_once(':') {
                Some((repository, tag)) => (repository, Some(tag)),
                None => (rest, digest.is_none().then_some("latest")),
            };
            let is_tag = |tag: &str| is_word(tag, 128, "._-") && !tag.starts_with(['.', '-']);
            if !is_registry(registry) || !is_repository(repository) || !tag.is_none_or(is_tag) {
                return None;
            }
            let mut image = Self {
                registry: registry.to_lowercase(),
                repository: repository.into(),
                tag: tag.map(String::from),
                digest,
            };
            if image.registry == "index.docker.io" {
                image.registry = DOCKER_HUB.into();
            }
            if image.registry == DOCKER_HUB && !repository.contains('/') {
                image.repository.insert_str(0, "library/");
            }
            Some(image)
        };
        read().ok_or_else(|| {
            let hint = "write it like ghcr.io/team/app:1.2, or end it in @sha256:DIGEST";
            not_a("an image's reference", text, hint)
        })
    }

    /// Without the tag and the digest.
    pub fn name(&self) -> String {
        format!("{}/{}", self.registry, self.repository)
    }

    /// What a registry is asked for: the digest, or else the tag.
    pub fn version(&self) -> String {
        match &self.digest {
            Some(digest) => format!("sha256:{digest}"),
            None => self.tag.clone().unwrap_or_default(),
        }
    }
}

impl FromStr for Image {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let text = text.trim();
        if let Some(qualified) = text.strip_prefix("oci://") {
            return Self::with_registry(qualified);
        }
        let text = text.strip_prefix("docker://").unwrap_or(text);
        match text.split_once('/') {
            Some((first, _)) if first.contains(['.', ':']) || first == "localhost" => {
                Self::with_registry(text)
            }
            _ => Self::with_registry(&format!("{DOCKER_HUB}/{text}")),
        }
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name())?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = &self.digest {
            write!(f, "@sha256:{digest}")?;
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Image {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?
            .parse()
            .map_err(de::Error::custom)
    }
}

#[test]
fn references_are_completed_as_containerd_does() {
    let digest = format!("@sha256:{}", "ab".repeat(32));
    for (short, full) in [
        ("busybox", "docker.io/library/busybox:latest"),
        ("index.docker.io/redis:8", "docker.io/library/redis:8"),
        ("velero/velero:v1", "docker.io/velero/velero:v1"),
        ("localhost/app", "localhost/app:latest"),
        ("Host:5000/a/b:RC_1", "host:5000/a/b:RC_1"),
        ("oci://host/chart:1", "host/chart:1"),
        (&format!("a.b/c{digest}"), &format!("a.b/c{digest}")),
        (&format!("a.b/c:1{digest}"), &format!("a.b/c:1{digest}")),
    ] {
        assert_eq!(short.parse::<Image>().unwrap().to_string(), full);
    }
    for wrong in [
        "",
        "App",
        "a.b/../c",
        "a:",
        "a b",
        "a@sha256:12",
        "https://a.b/c",
        "u:p@a.b/c",
    ] {
        assert!(wrong.parse::<Image>().is_err(), "{wrong}");
    }
}
