//! A machine's files, sorted by what it takes to change them once it runs.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::platform::cozystack::{FOLDER, INSTALLER_VALUES};
use super::stamp;
use crate::engine;
use crate::plan::UNIT_FOLDER;

/// All but the platform take a rebuild.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Aspect {
    #[strum(to_string = "SSH keys")]
    Keys,
    #[strum(to_string = "role or address")]
    Identity,
    #[strum(to_string = "the list of servers")]
    Servers,
    #[strum(to_string = "the API's names")]
    ApiNames,
    #[strum(to_string = "firewall")]
    Firewall,
    #[strum(to_string = "data disks")]
    Disks,
    #[strum(to_string = "Kubernetes settings")]
    Kubernetes,
    #[strum(to_string = "host settings")]
    Host,
    #[strum(to_string = "versions")]
    Versions,
    #[strum(to_string = "cozybake's own files")]
    Program,
    #[strum(to_string = "the platform")]
    Platform,
}

/// The ranges, each by its key in the Platform Package and by its setting.
pub const RANGES: [(&str, &str); 4] = [
    ("podCIDR", "network.pod_cidr"),
    ("podGateway", "network.pod_gateway"),
    ("serviceCIDR", "network.service_cidr"),
    ("joinCIDR", "network.join_cidr"),
];
const RANGES_OF_ENGINES: [(&str, &str); 4] = [
    ("cluster-cidr", "network.pod_cidr"),
    ("podSubnet", "network.pod_cidr"),
    ("service-cidr", "network.service_cidr"),
    ("serviceSubnet", "network.service_cidr"),
];
const NODE_SETTINGS: &str = "/etc/cozybake/node.env";

#[derive(Default)]
pub struct Aspects {
    digests: BTreeMap<Aspect, Sha256>,
    /// The values of the settings that no cluster can change.
    fixed: BTreeMap<&'static str, String>,
}

/// Between two files of one machine.
pub struct Changes {
    pub aspects: Vec<Aspect>,
    /// The settings that no cluster can change.
    pub never: Vec<&'static str>,
}

impl Aspects {
    pub fn add(&mut self, aspect: Aspect, bytes: impl AsRef<[u8]>) {
        let digest = self.digests.entry(aspect).or_default();
        digest.update(bytes);
        digest.update([0]);
    }

    pub fn add_file(&mut self, path: &str, bytes: &[u8]) {
        let text = || String::from_utf8_lossy(bytes);
        let of_platform = path.strip_prefix(FOLDER);
        if path == NODE_SETTINGS {
            text().lines().for_each(|line| self.add_variable(line));
        } else if of_platform == Some("/20-package.yaml") {
            self.add_without_ranges(Aspect::Platform, &text(), &RANGES);
        } else if engine::is_settings_file(path) {
            let text = stamp::without_labels(&text());
            self.add_without_ranges(Aspect::Kubernetes, &text, &RANGES_OF_ENGINES);
        } else if of_platform.is_some() || path == INSTALLER_VALUES {
            if of_platform == Some("/30-storage.yaml") {
                self.note_backend(&text());
            }
            self.add(Aspect::Platform, bytes);
        } else if !is_program(path) {
            self.add(Aspect::Host, path);
            self.add(Aspect::Host, bytes);
        }
    }

    fn add_variable(&mut self, line: &str) {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        let mut words: Vec<_> = value.trim_matches(['(', ')']).split(' ').collect();
        let aspect = match name {
            "POD_CIDR" => return self.fix("network.pod_cidr", value),
            "PUBLIC_PORTS" => return self.fix("api.port", words[0]),
            "TRUSTED_RANGES" => {
                // The nodes' ranges are followed by the cluster's own.
                if let [_, .., _pods, services, join] = words[..] {
                    self.fix("network.service_cidr", services);
                    self.fix("network.join_cidr", join);
                    words.truncate(words.len() - 3);
                }
                return self.add(Aspect::Firewall, words.join(" "));
            }
            // These count only while there is no cluster.
            "START_AFRESH" | "RESTORE" => Aspect::Program,
            "ROLE" | "NODE_NAME" | "NODE_IP" => Aspect::Identity,
            "PEERS" | "SERVER" => Aspect::Servers,
            "ENDPOINTS" => Aspect::Kubernetes,
            "METADATA_ADDRESSES" => Aspect::Firewall,
            "DATA_DISKS" | "POOL" => Aspect::Disks,
            "ARTIFACTS" => Aspect::Versions,
            "CHART" | "BUNDLE_CHART" | "RELEASE_NAME" | "RELEASE_NAMESPACE" | "SERVER_NAMES"
            | "REPLICAS" | "TENANT_RELEASES" => Aspect::Platform,
            "OPERATOR_TIMEOUT" | "READY_TIMEOUT" => Aspect::Program,
            // It only repeats settings that count elsewhere.
            "WELCOME" => return,
            _ => Aspect::Host,
        };
        self.add(aspect, line);
    }

    fn add_without_ranges(&mut self, aspect: Aspect, text: &str, ranges: &[(&str, &'static str)]) {
        for line in text.lines() {
            let (key, value) = line.trim_start().split_once(": ").unwrap_or_default();
            match ranges.iter().find(|(range, _)| *range == key) {
                Some((_, setting)) => self.fix(setting, value.trim_matches('"')),
                None => self.add(aspect, line),
            }
        }
    }

    fn note_backend(&mut self, storage: &str) {
        for kind in ["lvmThinPool:", "zfsPool:"] {
            if storage.contains(kind) {
                self.fix("storage.backend", kind);
            }
        }
    }

    fn fix(&mut self, setting: &'static str, value: &str) {
        self.fixed.insert(setting, value.into());
    }

    pub fn digest(&self, aspect: Aspect) -> String {
        let digest = self.digests.get(&aspect).cloned().unwrap_or_default();
        hex::encode(digest.finalize())
    }

    pub fn changes_since(&self, old: &Self) -> Changes {
        let mut aspects = Vec::from_iter(self.digests.keys().chain(old.digests.keys()).copied());
        aspects.sort();
        aspects.dedup();
        aspects.retain(|aspect| self.digest(*aspect) != old.digest(*aspect));
        // cozybake 0.1.0 had no table of artifacts, and spelt the same settings in other ways.
        if !old.digests.contains_key(&Aspect::Versions) {
            use Aspect::{Host, Kubernetes, Program, Versions};
            aspects.retain(|aspect| ![Kubernetes, Host, Versions, Program].contains(aspect));
            aspects.push(Program);
        }
        let mut never = Vec::new();
        for (setting, value) in &self.fixed {
            if old.fixed.get(setting).is_some_and(|old| old != value) {
                never.push(*setting);
            }
        }
        Changes { aspects, never }
    }
}

/// These follow from the other files, and from cozybake's version.
fn is_program(path: &str) -> bool {
    let unit = path.strip_prefix(UNIT_FOLDER).unwrap_or_default();
    let programs = [
        "/cozybake-node",
        "/cozybake-loader",
        "/cozybake-node-report",
    ];
    programs.iter().any(|name| path.ends_with(name))
        || ["/cozybake.target", "/cozybake@.service"].contains(&unit)
}
