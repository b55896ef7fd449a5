//! Ports, MAC addresses, disks and reservations.

use super::{four_nodes, judge, on_metal};
use crate::common::Project;

fn server(keys: &str) -> Project {
    on_metal(&format!("nodes: [{{name: s, role: server, {keys}}}]"))
}

#[test]
fn the_api_takes_two_free_ports() {
    judge(
        four_nodes,
        "api: {port: 21} => error: SSH has port 22
         api: {port: 2381} => error: etcd
         api: {port: 6640} => error: OVN
         api: {port: 10259} => error: Kubernetes
         api: {port: 7443} => warning: DRBD
         api: {port: 30443} => warning: NodePort
         api: {port: 443}; cozystack: {external_ips: [10.0.0.10]} => warning: ingress
         registries: {mirrors: {'r.example.com:99999': ['https://m.example.com']}} => error: no valid port
         proxy: {url: 'http://proxy.example.com', no_proxy: [10.0.0.0/33]} => warning: no network
         api: {port: 443} => ok
         api: {port: 8443} => ok
         proxy: {url: 'http://proxy.example.com:0'} => error: port 0",
    );
}

#[test]
fn a_mac_address_is_one_interfaces() {
    judge(
        server,
        "mac: '00:00:00:00:00:00' => error: not the MAC address of an interface
         mac: 'FF:FF:FF:FF:FF:FF' => error: not the MAC address of an interface
         mac: '11:22:33:44:55:66' => error: not the MAC address of an interface
         mac: 'aa:bb:cc:dd:ee:ff' => ok",
    );
}

#[test]
fn a_disk_is_not_named_beside_its_own_partition() {
    judge(
        server,
        "install_disk: /dev/sda, data_disks: [/dev/sda3] => error: /dev/sda3 is a partition of /dev/sda
         data_disks: [/dev/xvdb12, /dev/xvdb] => error: is a partition of
         data_disks: [/dev/nvme1n1, /dev/nvme1n1p2] => error: is a partition of
         data_disks: [/dev/mmcblk1p1, /dev/mmcblk1] => error: is a partition of
         data_disks: [wwn-0x5000c5-part1, /dev/disk/by-id/wwn-0x5000c5] => error: is a partition of
         data_disks: [/dev/disk/by-path/pci-0:1-ata-1, /dev/disk/by-path/pci-0:1-ata-1-part2] => error: is a partition of
         data_disks: [/dev/mapper/mpathb, /dev/mapper/mpathb1] => error: is a partition of
         data_disks: [/dev/mapper/mpathb, /dev/mapper/mpathbp1] => error: is a partition of
         data_disks: [/dev/oracleoci/oraclevdb, /dev/oracleoci/oraclevdb1] => error: is a partition of
         install_disk: /dev/nvme0n1p1 => error: the installer needs a whole disk
         data_disks: [/dev/nvme1] => error: cannot hold a pool
         data_disks: [/dev/sr0] => error: cannot hold a pool
         data_disks: [/dev/disk/by-uuid/12ab-34cd] => error: cannot hold a pool
         data_disks: [/dev/vda] => warning: the system's own disk
         install_disk: /dev/sda, data_disks: [/dev/sdaa, /dev/sdab1, /dev/sdb1, /dev/sdb2] => ok
         install_disk: /dev/nvme1n1, data_disks: [/dev/nvme1n11, /dev/md1, /dev/md12, ata-X_1, ata-X_12] => ok
         install_disk: /dev/disk/by-id/ata-DISK_5p1 => ok",
    );
}

#[test]
fn reservations_fit_some_machine() {
    judge(
        |tuning| server(&format!("tuning: {{{tuning}}}")),
        "reserved_cpus: 0-9999 => error: no CPU 9999
         reserved_cpus: 1000 => warning: CPU number 1000
         reserved_memory: 999999Ti => error: more than a machine has
         hugepages_2mi: 2147483648 => error: more than a machine has
         hugepages_1gi: 4096 => warning: 4096 GiB
         reserved_memory: 2048Gi => warning: 2048 GiB
         reserved_memory: 4Mi => warning: next to nothing
         shutdown_grace: 60000 => warning: 16 hours
         reserved_cpus: '0-1,128-129', reserved_memory: 16Gi, hugepages_1gi: 700, shutdown_grace: 600 => ok",
    );
}
