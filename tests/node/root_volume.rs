//! Which root on LVM grows, and by how much.

use crate::node::{Node, assert_has, on_node};

const CLUSTER: &str = "distro: rocky10";
const TOOLS: [&str; 3] = ["growpart", "lvm", "fsadm"];

/// A root of 9 GB. Its group has 100 free extents, and its disk has room for 5000 more.
fn with_small_root(cluster: &str, test: impl Fn(&Node)) {
    on_node(cluster, "server-1", |node| {
        node.skip_downloads();
        node.write("/free", "100");
        node.write("/size", "9000000");
        node.fake("df", "cat $ROOT/size; exit");
        node.fake("findmnt", "echo /dev/mapper/os-root; exit");
        has_layers(node, "lvm part disk");
        node.fake(
            "growpart",
            "mkdir $ROOT/grown 2>/dev/null || { echo NOCHANGE; exit 1; }
            echo $(($(<$ROOT/free) + 5000)) >$ROOT/free",
        );
        node.fake(
            "lvm",
            r#"case $1 in
              lvs) echo "  $(<$ROOT/free)" ;;
              lvextend) (($3 > 0)) || exit 5; echo $(($(<$ROOT/free) - $3)) >$ROOT/free ;;
            esac"#,
        );
        node.fake("fsadm", "echo 99000000 >$ROOT/size");
        test(node);
    });
}

fn has_layers(node: &Node, kinds: &str) {
    node.fake(
        "lsblk",
        &format!(
            r"[[ $2 == TYPE ]] && printf '%s\n' {kinds} && exit
            printf '%s\n' /dev/mapper/os-root /dev/nvme0n1p12 /dev/nvme0n1; exit"
        ),
    );
}

#[test]
fn it_takes_the_new_extents_before_any_package_and_leaves_those_that_were_free() {
    with_small_root(CLUSTER, |node| {
        node.finishes("install");
        let calls = node.calls(&["growpart", "lvm lvextend", "fsadm", "rpm"]);
        assert_eq!(calls[0], "growpart /dev/nvme0n1 12");
        assert_has(&calls[1], &["+5000 /dev/mapper/os-root /dev/nvme0n1p12"]);
        assert_eq!(calls[2], "fsadm resize /dev/mapper/os-root");
        assert_eq!(node.read("/free"), "100\n");
        assert!(!node.has("/run/cozybake/notes"));

        node.finishes("install");
        assert!(node.calls(&TOOLS).is_empty());
    });
}

#[test]
fn it_goes_on_after_a_power_cut_behind_any_command() {
    for (tool, first_argument) in [
        ("growpart", "*"),
        ("lvm", "pvresize"),
        ("lvm", "lvextend"),
        ("fsadm", "*"),
    ] {
        with_small_root(CLUSTER, |node| {
            let fake = node.read(&format!("/fakes/{tool}"));
            node.fake(
                tool,
                &format!("{fake}\n[[ $1 == {first_argument} ]] && kill -KILL 0"),
            );
            assert!(!node.run_for("install", 10));
            node.fake(tool, &fake);
            node.finishes("install");
            assert_eq!(node.read("/free"), "100\n", "{tool} {first_argument}");
            assert_eq!(node.calls(&["fsadm"]).len(), 1);
        });
    }
}

#[test]
fn any_other_root_is_left_as_it_is() {
    let is_left = |node: &Node| {
        node.finishes("install");
        assert_eq!(node.calls(&TOOLS), [""; 0]);
    };
    with_small_root(CLUSTER, |node| {
        for kinds in [
            "part disk",
            "lvm disk",
            "lvm crypt part disk",
            "lvm part mpath disk disk",
            "lvm raid1 part disk part disk",
            "lvm part disk part disk",
            "lvm lvm lvm part disk",
        ] {
            has_layers(node, kinds);
            is_left(node);
        }
        assert_eq!(
            node.status()["notes"][0],
            "Cozystack needs 50 GB of disk, and /var/lib has 9"
        );
        has_layers(node, "lvm part disk");

        node.write("/etc/growroot-disabled", "");
        is_left(node);
        node.remove("/etc/growroot-disabled");

        node.write("/size", "60000000");
        is_left(node);
        node.write("/size", "9000000");

        node.make_member();
        is_left(node);
    });
}

#[test]
fn a_failure_is_a_warning() {
    with_small_root(CLUSTER, |node| {
        node.fake("growpart", "echo 'FAILED: bad table'; exit 2");
        node.finishes("install");
        assert_eq!(
            node.status()["notes"][0],
            "the root volume was not grown: FAILED: bad table"
        );
        assert!(node.calls(&["lvm lvextend", "fsadm"]).is_empty());
    });
}
