//! Where vendors publish their cloud images. The data is in `images/`.

use std::collections::BTreeMap;

use rust_embed::RustEmbed;
use serde::Deserialize;

use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::values::file_name;
use crate::base::yaml::Document;

#[derive(RustEmbed)]
#[folder = "images"]
pub struct Images;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    url: String,
    arm64_url: Option<String>,
    checksums: String,
}

pub struct CloudImage {
    pub url: String,
    pub checksums_url: String,
}

fn entries() -> BTreeMap<String, Entry> {
    let text = assets::text::<Images>("cloud.yaml").expect("the catalogue is built in");
    Document::parse(None, &text)
        .and_then(|document| document.decode())
        .expect("the catalogue is tested")
}

pub fn cloud_image(distro: &str, architecture: Architecture) -> Option<CloudImage> {
    let Entry {
        url,
        arm64_url,
        checksums,
    } = entries().remove(distro)?;
    let url = match architecture {
        Architecture::Amd64 => url,
        Architecture::Arm64 => arm64_url.unwrap_or(url),
    };
    let url = url
        .replace("{arch}", &architecture.to_string())
        .replace("{machine}", architecture.machine());
    let file = file_name(&url);
    Some(CloudImage {
        checksums_url: format!(
            "{}{}",
            url.strip_suffix(file)?,
            checksums.replace("{file}", file)
        ),
        url,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::profile::{Format, Profile};

    #[test]
    fn every_entry_is_a_cloud_init_distro_with_an_https_image_for_each_architecture() {
        for distro in entries().keys() {
            assert_eq!(Profile::built_in(distro).unwrap().format, Format::CloudInit);
            let [amd64, arm64] = Architecture::ALL.map(|each| cloud_image(distro, each).unwrap());
            assert_ne!(amd64.url, arm64.url);
            for url in [
                amd64.url,
                amd64.checksums_url,
                arm64.url,
                arm64.checksums_url,
            ] {
                assert!(url.starts_with("https://") && !url.contains('{'), "{url}");
            }
        }
    }

    #[test]
    fn checksums_lie_beside_the_image() {
        let checksums = |distro| {
            cloud_image(distro, Architecture::Arm64)
                .unwrap()
                .checksums_url
        };
        assert_eq!(
            checksums("debian12"),
            "https://cloud.debian.org/images/cloud/bookworm/latest/SHA512SUMS"
        );
        assert!(
            checksums("rocky9").ends_with(
                "/images/aarch64/Rocky-9-GenericCloud-Base.latest.aarch64.qcow2.CHECKSUM"
            )
        );
    }
}
