//! The clouds' names for disks, and what pods must not reach there.

use crate::node::{Node, assert_has, on_node};
use crate::rendered::ON_AWS;

fn with_disk(first_line: &str, disk: &str, test: impl Fn(&Node)) {
    let cluster = format!(
        "{first_line}distro: debian12\nstorage: {{backend: lvm}}
nodes: [{{name: one, role: server, ip: 10.0.0.10, data_disks: [{disk}]}}]"
    );
    on_node(&cluster, "one", test);
}

/// The last word of each call that starts a disk's life in the pool.
fn written(node: &Node) -> Vec<String> {
    let calls = node.calls(&["pvcreate"]);
    let last_word = |call: &String| call.rsplit(' ').next().unwrap().to_owned();
    calls.iter().map(last_word).collect()
}

#[test]
fn instance_storage_never_becomes_a_pool() {
    with_disk("", "/dev/nvme1n1", |node| {
        node.set("DATA_DISKS=(/dev/disk/nvme1n1)");
        node.write("/dev/disk/nvme1n1", "");
        let model = |text| format!("[[ $2 == MODEL ]] && echo '{text}'");
        node.fake("lsblk", &model("Amazon EC2 NVMe Instance Storage"));
        assert_has(&node.stalls("host"), &["instance storage", "/dev/sdf"]);
        assert!(written(node).is_empty());

        node.fake("lsblk", &model("Amazon Elastic Block Store"));
        node.finishes("host");
        assert_eq!(written(node), ["/dev/disk/nvme1n1"]);
    });
}

#[test]
fn an_ebs_volume_is_found_by_the_name_that_it_was_attached_as() {
    with_disk(ON_AWS, "/dev/sdy, /dev/xvdz", |node| {
        assert_has(&node.read("/etc/cozybake/node.env"), &["nvme-cli"]);
        node.sh("ln fake path/nvme");
        // A controller's data is 4,096 bytes. EBS puts the name at 3,072, padded with spaces.
        node.fake(
            "nvme",
            r#"head -c3072 /dev/zero; printf %-32s "$(<"${!#}")"; head -c992 /dev/zero"#,
        );
        let volume = |id| format!("/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol{id}");
        node.write(&volume("0a"), "xvda");
        node.write(&volume("0b"), "/dev/sdz");
        // A partition answers for its disk.
        node.write(&volume("00-part1"), "/dev/sdz");
        assert_has(&node.stalls("host"), &["there is no disk /dev/sdy"]);
        assert!(written(node).is_empty());

        node.write(&volume("0c"), "sdy");
        node.finishes("host");
        assert_eq!(written(node), [volume("0c"), volume("0b")]);
    });
}

#[test]
fn a_volume_on_oci_is_found_without_oracles_udev_rules() {
    let disks = "/dev/oracleoci/oraclevdb, /dev/oracleoci/oraclevdaa";
    with_disk("", disks, |node| {
        let lun = |lun| format!("/dev/disk/by-path/pci-0000:00:04.0-scsi-0:0:0:{lun}");
        node.write(&lun(1), "");
        node.write(&lun(27), "");
        assert_has(
            &node.stalls("host"),
            &[
                "there is no disk /dev/oracleoci/oraclevdb",
                "ConsistentVolumeNaming",
            ],
        );
        node.write(&lun(2), "");
        node.finishes("host");
        assert_eq!(written(node), [lun(2), lun(27)]);
    });
}

#[test]
fn pods_are_kept_from_link_local_iscsi_even_where_they_may_read_metadata() {
    let cluster = "distro: debian12\nhost: {metadata_guard: false, firewall: keep}";
    on_node(cluster, "server-1", |node| {
        node.finishes("host");
        assert_eq!(
            node.calls(&["iptables -w -t raw -I"]),
            ["iptables -w -t raw -I PREROUTING -d 169.254.0.0/16 -p tcp --dport 3260 -j DROP"]
        );
    });
}
