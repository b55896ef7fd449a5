//! A data disk is written only if it is blank.

use crate::node::{Node, assert_has, on_node};

const WRITERS: [&str; 6] = [
    "pvcreate",
    "vgcreate",
    "vgextend",
    "lvcreate",
    "zpool create",
    "zpool add",
];

fn with_two_disks(backend: &str, test: impl Fn(&Node)) {
    let nodes = "nodes: [{name: one, role: server, ip: 10.0.0.10, data_disks: [/dev/disk/by-id/a, /dev/disk/by-id/b]}]";
    on_node(
        &format!("distro: ubuntu2404\nstorage: {{backend: {backend}}}\n{nodes}"),
        "one",
        |node| {
            node.set("POOL=pool");
            node.write("/dev/disk/by-id/a", "");
            node.write("/dev/disk/by-id/b", "");
            test(node);
        },
    );
}

#[test]
fn no_disk_is_written_while_one_is_used_missing_or_unreadable() {
    for backend in ["lvm", "zfs"] {
        with_two_disks(backend, |node| {
            for (command, script, reason) in [
                (
                    "wipefs",
                    "echo ext4",
                    "/dev/disk/by-id/b is not blank (ext4), and was left untouched",
                ),
                ("wipefs", "echo cannot read; exit 1", "exit status 1"),
                (
                    "lsblk",
                    r"[[ $1$2 == -nroNAME ]] && printf 'b\nb1\nb2\n'",
                    "is not blank (b1 b2)",
                ),
                (
                    "lsblk",
                    "[[ $2 == MOUNTPOINT ]] && echo /home",
                    "is not blank (/home)",
                ),
                ("lsblk", "exit 1", "exit status 1"),
            ] {
                node.fake(command, &format!("if [[ $* == */b ]]; then {script}; fi"));
                assert_has(&node.stalls("host"), &[reason]);
                assert!(node.calls(&WRITERS).is_empty());
                node.remove(&format!("/fakes/{command}"));
            }
            node.remove("/dev/disk/by-id/b");
            assert_has(
                &node.stalls("host"),
                &["there is no disk /dev/disk/by-id/b"],
            );
            assert!(node.calls(&WRITERS).is_empty());
        });
    }
}

#[test]
fn an_interrupted_lvm_pool_is_completed_and_then_only_opened() {
    with_two_disks("lvm", |node| {
        node.fake("blkid", "[[ $* == */a ]] && echo po-ol-1234");
        node.fake("vgcreate", "echo exit >$ROOT/fakes/vgs");
        node.finishes("host");
        let built = [
            "pvcreate --norestorefile --uuid pool11111111222233334444 /dev/disk/by-id/b",
            "vgcreate pool /dev/disk/by-id/a",
            "vgextend pool /dev/disk/by-id/b",
            "lvcreate -l 100%FREE --thinpool thin pool",
        ];
        assert_eq!(node.calls(&WRITERS), built);

        node.fake("vgchange", "exit 5");
        node.finishes("host");
        assert!(node.calls(&WRITERS).is_empty());
        assert_has(
            &node.read("/run/cozybake/notes"),
            &["the pool pool does not open"],
        );
    });
}

#[test]
fn a_pool_that_hangs_does_not_hold_up_the_boot() {
    with_two_disks("lvm", |node| {
        node.write("/var/lib/cozybake/pool-made", "\n");
        node.fake("timeout", "[[ $2 == tail ]] && exit 124");
        node.fake(
            "vgchange",
            "until grep -qx done $ROOT/run/cozybake/host; do ((SECONDS < 60)) || exit; done
            touch $ROOT/outlasted-the-stage",
        );
        node.finishes("host");
        assert!(node.has("/outlasted-the-stage"));
    });
}

#[test]
fn a_zfs_pool_is_made_only_if_no_disk_has_it() {
    with_two_disks("zfs", |node| {
        node.fake("lsblk", "[[ $1 == -nrpo ]] && echo $3");
        for (owned, done) in [
            (
                "none",
                &[
                    "zpool create -f -m none -o failmode=continue pool /dev/disk/by-id/a /dev/disk/by-id/b",
                ][..],
            ),
            (
                "a",
                &[
                    "zpool import -f pool",
                    "zpool add -f pool /dev/disk/by-id/b",
                ],
            ),
            ("[ab]", &["zpool import -f pool"]),
        ] {
            node.fake("blkid", &format!("[[ $* == */{owned} ]] && echo pool"));
            node.finishes("host");
            assert_eq!(
                node.calls(&["zpool create", "zpool add", "zpool import"]),
                done
            );
            node.remove("/var/lib/cozybake/pool-made");
        }
    });
}
