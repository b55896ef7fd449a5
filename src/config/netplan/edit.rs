//! The parts of a netplan that differ from node to node.

use super::{AddressItem, Device, Devices, HardwareAddress, Ip, Match, Netplan};
use crate::base::values::Mac;

impl Netplan {
    /// The part that has the interfaces, which is under `network` in a netplan file.
    pub fn body(&mut self) -> &mut Self {
        match self.network {
            Some(ref mut inner) => inner.body(),
            None => self,
        }
    }

    /// Of each interface.
    pub fn addressings(&mut self) -> impl Iterator<Item = Addressing<'_>> {
        let plain = [
            &mut self.ethernets,
            &mut self.vlans,
            &mut self.dummy_devices,
            &mut self.tunnels,
            &mut self.virtual_ethernets,
            &mut self.vrfs,
            &mut self.wifis,
        ];
        let plain = plain.into_iter().flat_map(Devices::values_mut);
        let bonds = self.bonds.values_mut().map(Device::addressing);
        let bridges = self.bridges.values_mut().map(Device::addressing);
        bonds.chain(bridges).chain(plain.map(Device::addressing))
    }
}

pub struct Addressing<'a> {
    pub addresses: &'a mut Vec<AddressItem>,
    pub gateways: Vec<Ip>,
    pub name_servers: &'a [Ip],
}

impl<P> Device<P> {
    fn addressing(&mut self) -> Addressing<'_> {
        let vias = self.routes.iter().map(|route| route.via);
        Addressing {
            gateways: vias
                .chain([self.gateway4, self.gateway6])
                .flatten()
                .collect(),
            name_servers: &self.nameservers.addresses,
            addresses: &mut self.addresses,
        }
    }
}

impl Match {
    pub fn by_mac(mac: &Mac) -> Self {
        Self {
            macaddress: Some(HardwareAddress(mac.to_string())),
            ..Self::default()
        }
    }
}
