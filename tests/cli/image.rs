//! What `image` refuses before it downloads or boots anything. Bakes are in
//! tests/lab/scenarios/image/.

use crate::common::{Project, assert_has};

#[test]
fn a_wrong_call_is_refused_with_its_remedy() {
    let project = Project::empty();
    project
        .write("base.qcow2", "")
        .write("folder.qcow2/file", "");
    let debian = "image --distro debian12 --base base.qcow2";
    for (args, parts) in [
        ("image -o a.qcow2".into(), ["no `--distro`", "debian12"]),
        (
            "image --distro flatcar -o a.qcow2".into(),
            ["uses Ignition", "cozybake bundle"],
        ),
        (
            "image --distro rhel9 -o a.qcow2".into(),
            ["no image of", "--base FILE"],
        ),
        (
            "image --distro debian12 --base gone.qcow2 -o a.qcow2".into(),
            ["no file gone.qcow2", "--base"],
        ),
        (
            "image --distro debian12 --base http://127.0.0.1:1/a -o a.qcow2".into(),
            ["needs a checksum", "--checksum"],
        ),
        (
            format!("{debian} --checksum abc -o a.qcow2"),
            ["not a checksum", "SHA-256"],
        ),
        (
            format!("{debian} -o a.img"),
            ["does not say its format", "--format"],
        ),
        (
            format!("{debian} -o ./base.qcow2"),
            ["is the base image", "another name"],
        ),
        (
            format!("{debian} -o folder.qcow2"),
            ["not a plain file", "another name"],
        ),
        (
            format!("{debian} -o gone/a.qcow2"),
            ["no folder gone", "create it"],
        ),
    ] as [(String, _); _]
    {
        assert_has(&project.refused(&args), &parts);
    }
}

#[test]
fn a_cluster_file_is_neither_contradicted_nor_replaced() {
    let project = Project::new("distro: debian12");
    project.write("base.qcow2", "");
    assert_has(
        &project.refused("image --distro rocky9 --base base.qcow2 -o a.qcow2"),
        &["contradicts"],
    );
    assert_has(
        &project.refused("image --base base.qcow2 --format raw -o cozybake.secrets.yaml"),
        &["would replace"],
    );
}

#[test]
fn a_missing_qemu_is_named_with_its_package() {
    let project = Project::empty();
    project.write("base.qcow2", "");
    let error = |arch| {
        let mut command = project.command(&format!(
            "image --distro debian12 --base base.qcow2 --arch {arch} -o a.qcow2"
        ));
        let output = command.env("PATH", project.path("bin")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_has(
        &error("amd64"),
        &[
            "qemu-system-x86_64 is not installed",
            "package qemu-system-x86 ",
        ],
    );
    assert_has(
        &error("arm64"),
        &[
            "images for x86_64 only",
            "qemu-system-aarch64 is not installed",
            "package qemu-system-arm ",
        ],
    );
    project.write("bin/qemu-system-x86_64", "");
    assert_has(
        &error("amd64"),
        &["qemu-img is not installed", "package qemu-utils "],
    );
}
