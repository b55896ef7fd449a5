//! `pin` and `bundle` against a real registry, and nodes that have nothing but the bundle.

use std::fs;

use crate::image::bake_command;
use cozybake_lab::{
    BootDisk, CACHE, ContainerImage, Fault, Guest, Hardware, Image, K3S_VERSION, LAB_IP, Lab,
};

const IMAGES: &str = "k3s-airgap-images-amd64.tar.zst";

/// A cluster file, and a k3s release that has the pause image as its air-gap images.
fn lab_with(cluster: &str) -> Lab {
    let lab = Lab::new();
    lab.cluster(&format!("distro: debian12\nprovider: metal\n{cluster}"));
    let release = lab.downloads_folder().join("k3s").join(K3S_VERSION);
    let pause = ContainerImage::Pause.folder();
    lab.sh(&format!(
        "cd {}; tar -C {} --zstd -cf {IMAGES} manifest.json config.json layer.tar
        sha256sum {IMAGES} >>sha256sum-amd64.txt",
        release.display(),
        pause.display()
    ));
    lab
}

fn close_the_network(lab: &Lab) {
    lab.downloads().set(Fault::Down);
    lab.registry().set(Fault::Down);
}

#[test]
fn helm_tar_and_sha256sum_agree_with_the_lock_and_the_bundle() {
    let lab = lab_with("");
    lab.sh(
        "cozybake bundle -o bundle.tar; mkdir out; tar -C out -xf bundle.tar; cd out; sha256sum --strict -c SHA256SUMS",
    );
    for helm in ["helm".into(), format!("{CACHE}/helm3/bin/helm")] {
        lab.sh(&format!(
            r#"cozybake render | /usr/bin/python3 -c 'import sys, yaml
for file in yaml.safe_load(sys.stdin)["write_files"]: file["path"].endswith("node.env") and print(file["content"])' >env
            . ./env; [[ $CHART == *@sha256:* ]]
            rm -rf pulled; mkdir pulled; {helm} pull "${{CHART[@]}}" -d pulled; cmp pulled/* out/cozy-installer-*.tgz"#
        ));
    }
}

#[test]
fn a_full_disk_leaves_nothing_behind() {
    let lab = lab_with("");
    lab.sh("mkdir small");
    for command in [
        "XDG_CACHE_HOME=$PWD/small cozybake bundle -o out",
        "cozybake bundle -o small/out",
        "cozybake bundle -o small/out.tar",
    ] {
        let script = format!(
            "mount -t tmpfs -o size=100k small small; ! {command}; find small -type f ! -path \"*/downloads/*\"; ls -A . small | grep -E \"^(out|.tmp)\" || :"
        );
        let ran = lab.try_sh(&format!("unshare --mount bash -ec '{script}'"));
        assert!(ran.ok() && ran.stdout.is_empty(), "{ran}");
        assert!(
            ran.stderr.contains("writing ") && ran.stderr.contains("No space left on device"),
            "{ran}"
        );
    }
}

#[test]
fn slow_a_node_takes_everything_from_a_web_server_and_refuses_a_changed_file() {
    let lab = lab_with("");
    // A bundle does not hold Cozystack's images. The pause image, which every pod needs, is nowhere
    // but in the bundle.
    let registry = lab.private_registry(
        &[ContainerImage::Cozystack],
        "site",
        "correct-horse-battery",
    );
    lab.cluster(&format!(
        "distro: debian12\nbundle: {{url: {}/bundle}}
registries: {{mirrors: {{ghcr.io: ['{}']}}, auth: {{'{}': {{username: site, password: correct-horse-battery}}}}}}",
        lab.mirror().url(),
        registry.url(),
        registry.address()
    ));
    lab.sh(
        "cozybake bundle -o bundle; mv bundle/cozy-installer-*.tgz chart; echo other >bundle/cozy-installer-1.6.2.tgz",
    );
    lab.publish("bundle", &lab.path("bundle"));
    close_the_network(&lab);
    let server = lab.machine("server-1").ip("10.0.0.10").start();
    let error = server.wait_stage("install", "retrying")["error"].to_string();
    assert!(
        error.contains("wrong SHA-256") && error.contains("cozy-installer"),
        "{error}"
    );
    lab.sh("mv chart bundle/cozy-installer-1.6.2.tgz");
    server.wait_done();
    assert_has_the_images(&lab, &server);
    assert_eq!(
        lab.mirror()
            .requests()
            .iter()
            .filter(|path| *path == "/bundle/k3s")
            .count(),
        1
    );
}

#[track_caller]
fn assert_has_the_images(lab: &Lab, server: &Guest) {
    let published = lab.sh(&format!(
        "sha256sum <{}/k3s/{K3S_VERSION}/{IMAGES}",
        lab.downloads_folder().display()
    ));
    assert_eq!(
        server.sh(&format!(
            "sha256sum </var/lib/rancher/k3s/agent/images/{IMAGES}"
        )),
        published
    );
}

#[track_caller]
fn assert_has_the_bundle(lab: &Lab, server: &Guest) {
    server.wait_console("install done");
    assert_has_the_images(lab, server);
    server.sh("helm show chart /var/lib/cozybake/artifacts/*.tgz
        test -x /usr/local/bin/k3s; ! mountpoint /run/cozybake/seed");
}

/// No installer runs: the node boots from the user-data that its answers would leave.
#[test]
fn a_node_takes_everything_from_serve_after_it_is_installed() {
    let lab = lab_with(
        "nodes: [{name: s1, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:10', install_disk: /dev/vda}]
installers: {debian12: {kernel: empty, initrd: empty}}\nbundle: {path: bundle}",
    );
    lab.sh("touch empty; cozybake bundle -o bundle");
    close_the_network(&lab);
    lab.spawn(
        "serve",
        &format!("exec cozybake serve --listen {LAB_IP}:8080"),
    );
    let folder = lab.wait_until(&format!(
        "curl -f http://{LAB_IP}:8080/machine/52-54-00-00-00-10.ipxe | grep -o -m1 'http:[^ ]*/node/s1/[^/]*' | uniq"
    ));
    lab.sh(&format!(
        "curl -f {folder}/setup | sed -n '/user-data <</,/^END-OF-FILE/p' | sed '1d;$d' | base64 -d >user-data
        curl -fX POST {folder}/installed=0123456789ab"
    ));
    assert_has_the_bundle(
        &lab,
        &lab.machine("s1")
            .user_data(fs::read(lab.path("user-data")).unwrap())
            .ip("10.0.0.10")
            .start(),
    );
}

#[test]
fn slow_a_node_takes_everything_from_its_baked_image() {
    let lab = lab_with("bundle: {}");
    let base = Image::debian12().disk();
    lab.sh(&format!(
        "cozybake pin; {} -o node.qcow2",
        bake_command(&base.to_string_lossy())
    ));
    close_the_network(&lab);
    lab.mirror().set(Fault::Down);
    let hardware = Hardware {
        boot_disk: BootDisk::File(lab.path("node.qcow2")),
        ..Hardware::default()
    };
    assert_has_the_bundle(
        &lab,
        &lab.machine("server-1").ip("10.0.0.10").vm(hardware).start(),
    );
}

#[test]
fn slow_a_node_takes_everything_from_its_seed() {
    let network =
        format!("network: {{prefix: 24, gateway: {LAB_IP}}}\nbundle: {{path: bundle.tar}}");
    let lab = lab_with(&format!(
        "nodes: [{{name: s1, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:10'}}]\n{network}"
    ));
    lab.sh("cozybake bundle -o bundle.tar; cozybake iso -o seed.iso");
    close_the_network(&lab);
    lab.mirror().set(Fault::Down);
    // Debian's cloud kernel has no driver for a CD drive.
    let hardware = Hardware {
        disks: vec![lab.path("seed.iso")],
        ..Hardware::default()
    };
    assert_has_the_bundle(
        &lab,
        &lab.machine("s1")
            .no_seed()
            .nic()
            .mac("52:54:00:00:00:10")
            .vm(hardware)
            .start(),
    );
}
