//! The hosts that a distro's stock image turns to, and how a mirror of it is laid out. The data is
//! in `images/distro-hosts.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::cloud_images::Images;
use super::profile::Profile;
use crate::base::assets;
use crate::base::yaml::Document;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DistroHosts {
    pub packages: Vec<String>,
    /// What follows a mirror's URL in each of its sources.
    pub mirror: Vec<String>,
    pub time: String,
    /// The unit that contacts each.
    pub background: BTreeMap<String, String>,
}

impl Default for DistroHosts {
    fn default() -> Self {
        Self {
            packages: vec!["(the image's own sources)".into()],
            mirror: vec![String::new()],
            time: "pool.ntp.org".into(),
            background: BTreeMap::new(),
        }
    }
}

impl DistroHosts {
    pub fn of(profile: &Profile) -> &'static Self {
        static BY_OS_ID: LazyLock<BTreeMap<String, DistroHosts>> = LazyLock::new(|| {
            let text = assets::text::<Images>("distro-hosts.yaml").expect("it is built in");
            let entries = Document::parse(None, &text).and_then(|document| document.decode());
            entries.expect("the catalogue is tested")
        });
        static UNKNOWN: LazyLock<DistroHosts> = LazyLock::new(DistroHosts::default);
        BY_OS_ID.get(&profile.os_id).unwrap_or(&UNKNOWN)
    }
}
