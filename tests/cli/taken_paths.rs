//! The user's files against those that the node program writes on the machine.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::json;

use crate::common::{Project, SECRETS, assert_has};
use crate::own_configs::{with_cloud_config, with_ignition};

/// What the node program names, but only reads, or changes without losing what is there.
const NOT_REPLACED: &[&str] = &[
    "/etc/apt/sources.list",
    "/etc/apt/sources.list.d/*.{list,sources}",
    "/etc/apt/trusted.gpg.d",
    "/etc/chrony.conf",
    "/etc/chrony{.conf,.d/*.conf,/chrony.conf,/sources.d/*.sources}",
    "/etc/chrony/chrony.conf",
    "/etc/cozybake/ca",
    "/etc/cozybake/ca/*",
    "/etc/cozybake/ca/ca.crt",
    "/etc/cozybake/helm-login.json",
    "/etc/cozybake/package-keys",
    "/etc/cozybake/package-keys/*",
    "/etc/cozybake/payload.env",
    "/etc/cozybake/platform/*",
    "/etc/cozybake/pods",
    "/etc/cozybake/pods/*",
    "/etc/crypttab",
    "/etc/growroot-disabled",
    "/etc/lvm/devices/system.devices",
    "/etc/lvm/lvmlocal.conf",
    "/etc/multipath.conf",
    "/etc/os-release",
    "/etc/pki/rpm-gpg",
    "/etc/pki/rpm-gpg/*",
    "/etc/rancher/k3s/k3s.yaml",
    "/etc/systemd/system/$ENGINE_UNIT.env",
    "/etc/systemd/system/k3s*",
    "/etc/ufw/ufw.conf",
    "/etc/yum.repos.d",
    "/etc/zypp/repos.d",
    "/etc/zypp/services.d/*.service",
    "/lib/modules/$KERNEL/build",
    "/lib/modules/$KERNEL/kernel",
    "/run/ostree-live",
    "/usr/lib/rpm/gnupg/keys/*.asc",
    "/usr/sbin/ufw",
    "/usr/sbin/update-initramfs",
    "/var/lib/dpkg/info/linux-image-$KERNEL.list",
    "/var/lib/dpkg/updates",
    "/var/log/pods",
    "/var/lib/rancher/k3s/agent/client-kubelet.crt",
    "/var/lib/rancher/k3s/agent/images",
    "/var/lib/rancher/k3s/server/db/etcd/member",
    "/var/lib/rancher/k3s/server/db/etcd/member/wal",
    "/var/lib/rancher/k3s/server/db/etcd/tombstone",
    "/var/lib/rpm-state",
    "/var/lib/shim-signed/mok/MOK.der",
];

const ON_KUBEADM: &str = "\nengine: kubeadm";

/// For each path with a variable in it, a distro and what the path is there.
const EXAMPLES: [(&str, &str, &str); 6] = [
    (
        "/usr/local/bin/${member##*/}",
        "debian12\nengine: kubeadm",
        "/usr/local/bin/containerd",
    ),
    ("/usr/local/bin/$name", "debian12", "/usr/local/bin/helm"),
    (
        "/etc/apt/sources.list.d/$name.list",
        "debian12\nhost: {zfs: true}",
        "/etc/apt/sources.list.d/contrib.list",
    ),
    (
        "/etc/apt/keyrings/$name.asc",
        "ubuntu2404\nhost: {drbd_dkms: true}",
        "/etc/apt/keyrings/linbit.asc",
    ),
    (
        "/etc/yum.repos.d/$name.repo",
        "rocky9",
        "/etc/yum.repos.d/k3s.repo",
    ),
    (
        "/etc/yum.repos.d/$name.repo",
        "leap15",
        "/etc/zypp/repos.d/k3s.repo",
    ),
];

/// Every path in the node program's code, outside the kernel's own file systems.
fn named_paths() -> BTreeSet<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/node");
    let files = [folder.join("engine"), folder].map(|folder| fs::read_dir(folder).unwrap());
    let mut paths = BTreeSet::new();
    for file in files
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
    {
        // An image is baked without the user's files, and a report only reads.
        let is_apart = file.ends_with("bake.sh") || file.ends_with("report.sh");
        if file.extension().is_none_or(|ending| ending != "sh") || is_apart {
            continue;
        }
        let text = fs::read_to_string(file)
            .unwrap()
            .replace("$BIN/", "/usr/local/bin/")
            .replace("$K3S_DATA/", "/var/lib/rancher/k3s/")
            .replace("$RPM_REPOSITORIES/", "/etc/yum.repos.d/");
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        for word in code.flat_map(|line| line.split(|c| " \"'=<>();|".contains(c))) {
            let tops = [
                "/boot/", "/etc/", "/home/", "/lib/", "/opt/", "/root/", "/run/", "/srv/", "/usr/",
                "/var/",
            ];
            if tops.iter().any(|top| word.starts_with(top)) {
                paths.insert(word.trim_end_matches([',', '.', ':', '/']).to_owned());
            }
        }
    }
    paths
}

fn is_refused(distro: &str, path: &str) -> bool {
    let nodes = format!(
        "nodes: [{{name: a, role: server, host: {{files: [{{path: '{path}', content: x}}]}}}}]"
    );
    let project = Project::new(&format!("provider: metal\n{nodes}\ndistro: {distro}"));
    if distro.ends_with(ON_KUBEADM) {
        project.write("cozybake.secrets.yaml", format!("{SECRETS}{ON_KUBEADM}"));
    }
    let output = project.run("render");
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() || said.contains("cozybake.yaml:2:"),
        "{said}"
    );
    !output.status.success()
}

#[test]
fn every_path_that_the_node_program_writes_is_kept_from_the_user() {
    let paths = named_paths();
    assert!(paths.contains("/etc/sysctl.d/99-cozystack.conf"));
    let mut unknown = Vec::new();
    for path in &paths {
        let has_example = EXAMPLES.iter().any(|(pattern, ..)| pattern == path);
        let is_taken =
            || is_refused("debian12", path) || is_refused(&format!("debian12{ON_KUBEADM}"), path);
        if !has_example && !NOT_REPLACED.contains(&path.as_str()) && !is_taken() {
            unknown.push(path);
        }
    }
    assert!(
        unknown.is_empty(),
        "scripts/node names {unknown:#?}\nAdd each that it writes to WRITTEN in \
         src/features/host/taken_paths.rs (the engine's: its `footprint`), \
         and each of the others to NOT_REPLACED in this file."
    );
    for (_, distro, path) in EXAMPLES {
        assert!(is_refused(distro, path), "{path}");
    }
}

#[test]
fn files_that_the_node_program_keeps_or_never_makes_are_the_users() {
    for path in [
        "/etc/multipath.conf",
        "/etc/lvm/lvmlocal.conf",
        "/etc/sysctl.d/99-cozystack.conf.bak",
        "/etc/yum.repos.d/k3s.repo",
        "/usr/local/bin/kubectl",
    ] {
        assert!(!is_refused("debian12", path), "{path}");
    }
}

#[test]
fn each_way_to_write_a_taken_path_is_refused_with_the_setting_to_use() {
    for (path, hint) in [
        ("/etc/sysctl.d/99-cozystack.conf", "`host.sysctls`"),
        ("/etc/modules-load.d/cozystack.conf", "`host.modules`"),
        ("/etc/hostname", "named after its node"),
        ("/var/lib/cozybake/platform-done", "another path"),
        ("/etc/multipath/conf.d", "another path"),
    ] {
        let nodes = "nodes: [{name: a, role: server}]";
        let in_host = format!("{nodes}\nhost: {{files: [{{path: {path}, content: x}}]}}");
        let ignition = |file| with_ignition(nodes, json!({"storage": {"files": [file]}}));
        for (project, place) in [
            (with_cloud_config(&in_host, "{}"), "cozybake.yaml:5:"),
            (
                with_cloud_config(nodes, &format!("write_files: [{{path: {path}}}]")),
                "own.yaml:1:",
            ),
            (
                with_cloud_config(
                    nodes,
                    &format!("write_files: [{{path: /{path}, append: true}}]"),
                ),
                "own.yaml:1:",
            ),
            (
                ignition(json!({"path": path, "contents": {"source": "data:,x"}})),
                "own.ign:",
            ),
            (
                ignition(json!({"path": path, "append": [{"source": "data:,x"}]})),
                "own.ign:",
            ),
        ] {
            assert_has(&project.refused("check"), &[place, "cozybake writes", hint]);
        }
    }
}
