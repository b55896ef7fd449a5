//! Where kernels and live systems come from.

use std::fs;

use serde_json::json;

use super::{A1, NODES, S1, Server};
use crate::common::{Project, assert_has};
use cozybake::for_tests::{Sha256, Volume};

/// Stands in for a vendor's site, with the project's folder `vendor`.
pub fn site(project: &Project) -> (String, tokio::runtime::Runtime) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let files = axum::Router::new()
        .fallback_service(tower_http::services::ServeDir::new(project.path("vendor")));
    runtime.spawn(axum::serve(listener, files).into_future());
    (url, runtime)
}

fn vendor(project: &Project, distro: &str) -> (String, tokio::runtime::Runtime) {
    let (url, runtime) = site(project);
    project.write(
        "cozybake.yaml",
        format!("distro: {distro}\nprovider: metal\ninstallers: {{{distro}: {{source: '{url}'}}}}{NODES}"),
    );
    (url, runtime)
}

#[test]
fn kernels_are_verified_and_downloaded_once() {
    let project = Project::new("");
    let _vendor = vendor(&project, "alma10");
    let sums = ["vmlinuz", "initrd.img"]
        .map(|name| format!("images/pxeboot/{name} = sha256:{}\n", Sha256::of(name)));
    project
        .write("vendor/.treeinfo", sums.concat())
        .write("vendor/images/pxeboot/vmlinuz", "vmlinuz");
    project.write("vendor/images/pxeboot/initrd.img", "tampered");
    let mut command = project.command("serve --listen 127.0.0.1:0");
    let failed = command
        .env("XDG_CACHE_HOME", project.path("cache"))
        .env("NO_PROXY", "*")
        .output()
        .unwrap();
    assert_eq!(failed.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&failed.stderr),
        &["initrd.img", "wrong checksum"],
    );

    project.write("vendor/images/pxeboot/initrd.img", "initrd.img");
    drop(Server::start(&project));
    fs::remove_dir_all(project.path("vendor/images")).unwrap();
    let server = Server::start(&project);
    assert_eq!(
        ["kernel", "initrd"].map(|name| server.get(&format!("/files/alma10/{name}"))),
        ["vmlinuz", "initrd.img"]
    );
}

#[test]
fn ubuntu_boots_from_the_kernel_inside_its_newest_iso() {
    let project = Project::new("");
    let _vendor = vendor(&project, "ubuntu2404");
    let mut volume = Volume::new("Ubuntu");
    ["casper/vmlinuz", "casper/initrd"]
        .iter()
        .for_each(|path| volume.add(path, *path).unwrap());
    let iso = crate::common::iso_of(&volume);
    let names = [
        "24.04-live-server",
        "24.04.10-live-server",
        "24.04.9-live-server",
        "24.04.11-desktop",
    ];
    project.write(
        "vendor/SHA256SUMS",
        names
            .map(|name| format!("{} *ubuntu-{name}-amd64.iso\n", Sha256::of(&iso)))
            .concat(),
    );
    project.write("vendor/ubuntu-24.04.10-live-server-amd64.iso", &iso);
    let server = Server::start(&project);
    let (url, folder) = (
        format!("http://{}", server.address),
        server.folder(S1).unwrap(),
    );
    assert_has(
        &server.get(S1),
        &[&format!(
            " autoinstall ds=nocloud-net;s={url}{folder}/ url={url}/files/ubuntu2404/live.iso "
        )],
    );
    assert_eq!(server.get("/files/ubuntu2404/kernel"), "casper/vmlinuz");
    assert_eq!(
        server
            .ask(
                "GET",
                "/files/ubuntu2404/live.iso",
                "Range: bytes=32769-32773\r\n"
            )
            .1,
        "CD001"
    );

    // GRUB would end an unquoted line at the semicolon.
    project.ok("serve --export out --url http://10.0.0.2");
    let grub = project.read("out/machine/52:54:00:00:00:0a.cfg");
    assert!(
        grub.split(' ')
            .any(|word| word.starts_with("'ds=nocloud-net;s=http") && word.ends_with("/'")),
        "{grub}"
    );
}

#[test]
fn fedora_coreos_comes_from_its_stream() {
    let project = Project::new("");
    let (url, _vendor) = vendor(&project, "fcos");
    let part = |name: &str| {
        project.write(&format!("vendor/{name}"), name);
        json!({"location": format!("{url}/{name}"), "sha256": Sha256::of(name)})
    };
    let pxe = json!({"kernel": part("k"), "initramfs": part("i"), "rootfs": part("r")});
    let stream =
        json!({"architectures": {"x86_64": {"artifacts": {"metal": {"formats": {"pxe": pxe}}}}}});
    let server = Server::start(project.write("vendor/streams/stable.json", stream.to_string()));
    assert_eq!(
        ["kernel", "initrd", "rootfs.img"].map(|name| server.get(&format!("/files/fcos/{name}"))),
        ["k", "i", "r"]
    );
    assert_has(&server.get(A1), &["coreos.inst.install_dev=/dev/sda "]);
    assert_eq!(
        server.get(&format!("{}/config.ign", server.folder(A1).unwrap())),
        project.ok("render --node a1")
    );
}
