//! Ignition output, and the user's own configs. The lab has Ignition itself judge and apply them.

use crate::common::{ED25519_KEY, FOUR_NODES, Machine, Project, assert_has, distros};
use cozybake::for_tests::profile::Format;
use serde_json::{Value, json};

const SATELLITES: &str = "/etc/cozybake/platform/25-satellites.yaml";

fn cluster(distro: &str, more: &str) -> Project {
    Project::new(&format!(
        "distro: {distro}\nprovider: metal\n{FOUR_NODES}{more}"
    ))
}

fn config(project: &Project, node: &str) -> Value {
    serde_json::from_slice(&project.bytes(&format!("render --node {node}"))).unwrap()
}

fn with_own(distro: &str, mut own: Value) -> Project {
    own.as_object_mut()
        .unwrap()
        .entry("ignition")
        .or_insert(json!({"version": "3.4.0"}));
    let project = cluster(distro, "ignition: [own.ign]");
    project.write("own.ign", serde_json::to_string_pretty(&own).unwrap());
    project
}

fn files(entries: Value) -> Value {
    json!({"storage": {"files": entries}})
}

#[test]
fn a_first_server_of_three_fits_aws_and_loses_only_its_comforts() {
    let keys = format!("ssh_authorized_keys: [{ED25519_KEY}]");
    let small = Project::new(&format!(
        "distro: flatcar\nprovider: aws\n{FOUR_NODES}{keys}"
    ))
    .bytes("render --node server-1");
    assert!(small.len() <= 16_384);
    let stub: Value = serde_json::from_slice(&small).unwrap();
    assert_eq!(stub["ignition"]["config"]["replace"]["compression"], "gzip");
    let roomy = cluster("flatcar", &keys).node("server-1");
    let essentials = |machine: Machine| {
        let mut text = machine.all_but_the_program();
        for comfort in ["WELCOME=", "- cozybake/built="] {
            if let Some((before, rest)) = text.split_once(comfort) {
                text = format!("{before}{}", rest.split_once('\n').unwrap().1);
            }
        }
        text
    };
    assert_eq!(essentials(Machine::from(&small)), essentials(roomy));
}

#[test]
fn every_file_may_overwrite_and_the_keys_go_to_the_distros_user() {
    assert_eq!(distros(Format::Ignition), ["fcos", "flatcar", "microos"]);
    for (distro, user) in [("flatcar", "core"), ("fcos", "core"), ("microos", "root")] {
        let config = config(
            &cluster(distro, &format!("ssh_authorized_keys: [{ED25519_KEY}]")),
            "server-1",
        );
        assert_eq!(config["ignition"], json!({"version": "3.3.0"}));
        assert_eq!(
            config["passwd"]["users"],
            json!([{"name": user, "sshAuthorizedKeys": [ED25519_KEY]}])
        );
        let files = config["storage"]["files"].as_array().unwrap();
        assert!(files.iter().all(|file| file["overwrite"] == true));
        assert_eq!(
            files
                .iter()
                .find(|file| file["path"] == "/etc/rancher/k3s/config.yaml")
                .unwrap()["mode"],
            0o600
        );
        let units = config["systemd"]["units"].as_array().unwrap();
        assert_eq!(
            units
                .iter()
                .find(|unit| unit["name"] == "cozybake.target")
                .unwrap()["enabled"],
            true
        );
    }
}

#[test]
fn no_distro_reboots_for_an_update_by_itself() {
    for (distro, path, setting) in [
        ("flatcar", "/etc/flatcar/update.conf", "REBOOT_STRATEGY=off"),
        (
            "fcos",
            "/etc/zincati/config.d/90-cozybake.toml",
            "[updates]\nenabled = false",
        ),
        (
            "microos",
            "/etc/transactional-update.conf",
            "REBOOT_METHOD=none",
        ),
    ] {
        assert_has(cluster(distro, "").node("agent-1").file(path), &[setting]);
    }
}

#[test]
fn flatcar_keeps_out_of_usr_and_away_from_drbd_8() {
    let node = cluster("flatcar", "").node("agent-1");
    assert!(
        node.has("/opt/bin/cozybake-node")
            && !node
                .0
                .files
                .iter()
                .any(|file| file.path.starts_with("/usr"))
    );
    assert_has(
        node.file("/etc/systemd/system/k3s-agent.service"),
        &["ExecStart=/opt/bin/k3s agent"],
    );
    assert_has(
        node.file("/etc/modprobe.d/cozystack-no-drbd8.conf"),
        &["install drbd /bin/false"],
    );
}

#[test]
fn the_zfs_extension_is_left_out_where_its_download_could_stop_the_boot() {
    let mirror = "k3s: {url: 'http://mirror.example'}\n";
    for (more, is_on) in [
        ("", true),
        ("host: {zfs: false}", false),
        (mirror, false),
        (&format!("{mirror}host: {{zfs: true}}"), true),
    ] {
        assert_eq!(
            cluster("flatcar", more)
                .node("agent-1")
                .has("/etc/flatcar/enabled-sysext.conf"),
            is_on,
            "{more}"
        );
    }
}

#[test]
fn the_satellite_patch_selects_only_flatcar_nodes() {
    let project = cluster(
        "flatcar",
        "  - {name: other, role: agent, distro: debian12}",
    );
    let patch = project.node("server-1").objects(SATELLITES).remove(0);
    assert_eq!(
        patch["spec"]["nodeSelector"],
        json!({"cozybake/os": "flatcar"})
    );
    assert_eq!(
        patch["spec"]["podTemplate"]["spec"]["volumes"],
        json!([{"name": "usr-src", "$patch": "delete"}])
    );
    assert_has(
        &project.node("agent-1").k3s()["node-label"].to_string(),
        &["cozybake/os=flatcar"],
    );
    assert!(!project.node("other").everything().contains("cozybake/os"));
    assert!(
        !cluster("flatcar", "cozystack: {create_package: false}")
            .node("server-1")
            .has(SATELLITES)
    );
}

#[test]
fn formats_mix_and_a_flatcar_agent_changes_no_other_file() {
    let mixed = cluster("debian12", "  - {name: flat, role: agent, distro: flatcar}");
    assert_has(
        &String::from_utf8_lossy(&mixed.run("render --all -o out").stderr),
        &["will not patch their LINSTOR"],
    );
    assert!(mixed.read("out/flat/config.ign").starts_with('{'));
    assert_eq!(
        mixed.read("out/server-1/user-data"),
        cluster("debian12", "").ok("render --node server-1")
    );
}

#[test]
fn the_users_config_is_merged_with_its_own_spec_version() {
    let project = with_own(
        "flatcar",
        json!({
            "passwd": {"users": [{"name": "ops", "passwordHash": "hunter2"}]},
            "storage": {
                "files": [
                    {"path": "/etc/motd", "contents": {"source": "data:,100%25%20%22ours%22"}},
                    {"path": "/etc/flatcar/enabled-sysext.conf", "append": [{"source": "data:,podman%0A"}]},
                    {"path": "/opt/tool", "contents": {"source": "https://a.example/t", "httpHeaders": [{"name": "X", "value": "hunter2"}]}},
                ],
                "luks": [{"name": "data", "device": "/dev/sdb", "keyFile": {"source": "data:,hunter2"}}],
            },
            "systemd": {"units": [{"name": "k3s.service", "dropins": [{"name": "nice.conf", "contents": "[Service]\nNice=1\n"}]}]},
        }),
    );
    let node = project.node("server-2");
    assert_eq!(node.file("/etc/motd"), "100% \"ours\"");
    assert_eq!(
        node.file("/etc/flatcar/enabled-sysext.conf"),
        "zfs\npodman\n"
    );
    assert_eq!(
        node.file("/etc/systemd/system/k3s.service.d/nice.conf"),
        "[Service]\nNice=1\n"
    );
    project.ok("render --node server-2 -o config.ign");
    let shown = project.ok("inspect config.ign");
    assert_has(&shown, &["3.4.0", "name: ops", "https://a.example/t"]);
    assert!(!shown.contains("hunter2") && !shown.contains(node.k3s()["token"].as_str().unwrap()));
}

#[test]
fn a_config_saved_on_windows_gives_the_same_bytes() {
    let project = with_own("fcos", files(json!([{"path": "/etc/motd", "mode": 384}])));
    let expected = project.ok("render --node agent-1");
    project.write(
        "own.ign",
        format!(
            "\u{feff}{}",
            project
                .read("own.ign")
                .replace('\n', "\r\n")
                .replace("  ", "\t")
        ),
    );
    assert_eq!(project.ok("render --node agent-1"), expected);
}

#[test]
fn what_would_stop_the_boot_is_refused_with_its_place() {
    let units = |entries: Value| json!({"systemd": {"units": entries}});
    for (own, message) in [
        (
            files(json!([{"path": "/etc/a"}, {"path": "/etc/a"}])),
            "`/etc/a` is written twice",
        ),
        (
            json!({"storage": {"files": [{"path": "/etc/a"}], "directories": [{"path": "/etc/a"}]}}),
            "written twice",
        ),
        (
            files(json!([{"path": "etc/a"}])),
            "not a plain absolute path",
        ),
        (
            files(json!([{"path": "/etc/../usr/a"}])),
            "not a plain absolute path",
        ),
        (files(json!([{"path": "/etc/a", "mode": 644}])), "write 420"),
        (
            files(json!([{"path": "/etc/a", "mode": 99999}])),
            "99999 is not a mode",
        ),
        (
            files(json!([{"path": "/etc/a", "overwrite": true}])),
            "`overwrite` needs",
        ),
        (
            files(json!([{"path": "/etc/a", "contents": {"source": "data:,a b"}}])),
            "cannot read this source",
        ),
        (
            files(json!([{"path": "/etc/a", "content": {}}])),
            "did you mean `contents`?",
        ),
        (
            files(json!([{"path": "/usr/local/bin/a"}])),
            "cannot write `/usr/local/bin/a` on Flatcar",
        ),
        (
            files(json!([{"path": "/etc/hostname"}])),
            "cozybake writes /etc/hostname too",
        ),
        (
            files(json!([{"path": "/etc/flatcar/update.conf"}])),
            "with `append`",
        ),
        (
            json!({"storage": {"links": [{"path": "/opt/bin", "target": "/usr/bin"}]}}),
            "writes /opt/bin/cozybake-node too",
        ),
        (units(json!([{"name": "backup"}])), "not a unit's name"),
        (
            units(json!([{"name": "a.service"}, {"name": "a.service"}])),
            "listed twice",
        ),
        (
            units(json!([{"name": "k3s.service", "mask": true}])),
            "cozybake writes /etc/systemd/system/k3s.service too",
        ),
        (
            json!({"ignition": {"version": "2.3.0"}}),
            "spec 3.0.0 to 3.6.0",
        ),
        (json!({"variant": "flatcar"}), "butane --strict"),
    ] {
        assert_has(
            &with_own("flatcar", own).refused("render --all -o out"),
            &["own.ign:", message],
        );
    }
    assert_has(
        &with_own("debian12", json!({})).refused("check"),
        &["no machine boots with Ignition"],
    );
}

#[test]
fn a_folder_that_microos_mounts_late_needs_the_users_own_mount() {
    let mut own = files(json!([{"path": "/home/ops/note"}]));
    assert_has(
        &with_own("microos", own.clone()).refused("check"),
        &["cannot write `/home/ops/note`"],
    );
    own["storage"]["filesystems"] =
        json!([{"device": "/dev/disk/by-label/ROOT", "format": "btrfs", "path": "/home"}]);
    assert!(
        with_own("microos", own)
            .node("agent-1")
            .has("/etc/cozybake/late/usr/local/bin/cozybake-node")
    );
}
