//! Describing a guest before it exists.

use crate::guest::Guest;
use crate::image::Image;
use crate::lab::Lab;
use crate::sandbox::LAB_IP;
use crate::vm::Hardware;
use serde_json::{Map, json};
use std::collections::BTreeMap;

/// Left behind by a [`Machine::before`] script that failed.
pub(crate) const BEFORE_FAILED: &str = "/var/lib/lab-before-failed";

pub(crate) struct Nic {
    /// Its port on the lab's bridge.
    pub port: String,
    pub mac: String,
    address: Option<String>,
}

pub(crate) struct Spec {
    pub name: String,
    pub image: Image,
    pub nics: Vec<Nic>,
    /// NoCloud's files, if the lab supplies them.
    pub seed: Option<BTreeMap<String, Vec<u8>>>,
    pub files: Vec<(String, Vec<u8>)>,
    pub disk_gib: u32,
    pub vm: Option<Hardware>,
}

#[must_use = "a machine does nothing until `start`"]
pub struct Machine<'a> {
    lab: &'a Lab,
    node: String,
    spec: Spec,
    before: String,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(lab: &'a Lab, name: &str) -> Self {
        let spec = Spec {
            name: name.into(),
            image: Image::debian12(),
            nics: Vec::new(),
            seed: Some(BTreeMap::new()),
            files: Vec::new(),
            disk_gib: 100,
            vm: None,
        };
        Self {
            lab,
            node: name.into(),
            spec,
            before: String::new(),
        }
    }

    pub fn image(mut self, image: Image) -> Self {
        self.spec.image = image;
        self
    }

    /// Makes it a QEMU guest with a kernel of its own.
    pub fn vm(mut self, hardware: Hardware) -> Self {
        self.spec.vm = Some(hardware);
        self
    }

    /// Adds an interface (`eth0`, `eth1`...) with this address in a /24. The default route is on
    /// the lab's subnet.
    pub fn ip(mut self, address: &str) -> Self {
        self = self.nic();
        self.spec.nics.last_mut().unwrap().address = Some(address.into());
        self
    }

    /// Adds an interface that the lab gives no address.
    pub fn nic(mut self) -> Self {
        self.spec.nics.push(Nic {
            port: String::new(),
            mac: String::new(),
            address: None,
        });
        self
    }

    /// Sets the MAC address of the interface added last.
    pub fn mac(mut self, mac: &str) -> Self {
        self.spec
            .nics
            .last_mut()
            .expect("`ip` or `nic` comes before `mac`")
            .mac = mac.into();
        self
    }

    /// Boots another node's or group's file than the one of the machine's own name.
    pub fn node(mut self, node: &str) -> Self {
        self.node = node.into();
        self
    }

    /// Boots this in place of a rendered file.
    pub fn user_data(self, content: impl Into<Vec<u8>>) -> Self {
        self.seed_file("user-data", content)
    }

    /// Supplies `user-data`, `meta-data` or `network-config` in place of the lab's own.
    pub fn seed_file(mut self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        self.spec
            .seed
            .get_or_insert_default()
            .insert(name.into(), content.into());
        self
    }

    /// Gives cloud-init nothing, not even a network: for seed media, network boot and Ignition.
    pub fn no_seed(mut self) -> Self {
        self.spec.seed = None;
        self
    }

    /// A file in a container before its first boot. It is executable if it starts with `#!`.
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.spec.files.push((path.into(), content.into()));
        self
    }

    /// A bash script that runs on first boot, as vendor data, just before cloud-init starts
    /// cozybake's units.
    pub fn before(mut self, script: &str) -> Self {
        self.before += &format!("{script}\n");
        self
    }

    /// The size of a container's root file system.
    pub fn disk_gib(mut self, size: u32) -> Self {
        self.spec.disk_gib = size;
        self
    }

    /// Powers it on and returns at once.
    #[track_caller]
    pub fn start(self) -> Guest {
        let guest = self.create();
        guest.power_on();
        guest
    }

    /// Makes it, powered off.
    #[track_caller]
    pub fn create(mut self) -> Guest {
        let spec = &mut self.spec;
        if let Some(seed) = spec
            .seed
            .as_mut()
            .filter(|seed| !seed.contains_key("user-data"))
        {
            seed.insert("user-data".into(), self.lab.render(&self.node));
        }
        self.lab
            .publish(spec.image.suite(), &spec.image.repository());
        let mut guests = self.lab.guests.lock().unwrap();
        let index = guests.len();
        for (number, nic) in spec.nics.iter_mut().enumerate() {
            nic.port = format!("guest{index}-{number}");
            if nic.mac.is_empty() {
                nic.mac = format!("52:54:00:ab:{index:02x}:{number:02x}");
            }
        }
        if let Some(seed) = &mut spec.seed {
            let meta_data = format!("instance-id: lab-{index}\nlocal-hostname: {}\n", spec.name);
            seed.entry("meta-data".into()).or_insert(meta_data.into());
            seed.entry("network-config".into())
                .or_insert(network_config(&spec.nics).into());
            if !self.before.is_empty() {
                let script = format!(
                    "#!/bin/bash\nset -eo pipefail\ntrap 'touch {BEFORE_FAILED}' ERR\n{}",
                    self.before
                );
                seed.insert("vendor-data".into(), script.into());
            }
        }
        let guest = Guest::new(self.lab.sandbox.clone(), index, self.spec);
        guests.push(guest.clone());
        guest
    }
}

fn network_config(nics: &[Nic]) -> String {
    let subnet = LAB_IP.strip_suffix('1').unwrap();
    let mut ethernets = Map::new();
    for (number, nic) in nics.iter().enumerate() {
        let Some(address) = &nic.address else {
            continue;
        };
        let mut settings =
            json!({"addresses": [format!("{address}/24")], "link-local": [], "accept-ra": false});
        if address.starts_with(subnet) {
            settings["routes"] =
                json!([{"to": "0.0.0.0/0", "via": LAB_IP, "metric": 100 + number}]);
        }
        ethernets.insert(format!("eth{number}"), settings);
    }
    let config = if ethernets.is_empty() {
        json!({"config": "disabled"})
    } else {
        json!({"version": 2, "ethernets": ethernets})
    };
    config.to_string()
}
