//! `iso`, read back with `inspect`. The lab has blkid, xorriso and a VM judge the same images.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::common::{FOUR_NODES, Project, assert_has};
use cozybake::for_tests::{Filesystem, Volume, inspect};

fn cluster(distro: &str) -> Project {
    Project::new(&format!(
        "name: prod\ndistro: {distro}\nprovider: oci\n{FOUR_NODES}agent_groups: [{{name: workers}}]"
    ))
}

/// A stand-in with the embed area of the real one.
fn with_live_iso(project: &Project, area: usize, info: Option<&str>) -> Vec<u8> {
    let mut volume = Volume::new("fedora-coreos");
    volume.add("images/ignition.img", vec![0; area]).unwrap();
    volume.add("images/rootfs.img", vec![7; 5000]).unwrap();
    info.inspect(|info| volume.add("coreos/igninfo.jso", *info).unwrap());
    let bytes = crate::common::iso_of(&volume);
    project.write("live.iso", &bytes);
    bytes
}

#[test]
fn each_layout_carries_the_plain_form_of_the_nodes_file() {
    for (distro, flags, parts) in [
        (
            "rocky10",
            "",
            &["ISO 9660 labelled cidata", "  user-data", "  meta-data"][..],
        ),
        ("rocky10", "--fat", &["FAT labelled cidata", "  user-data"]),
        (
            "debian12",
            "--layout config-drive",
            &[
                "labelled config-2",
                "  openstack/latest/user_data",
                r#""uuid":"prod-server-1""#,
            ],
        ),
        (
            "flatcar",
            "--layout config-drive --fat",
            &["Ignition, on FAT labelled config-2"],
        ),
        (
            "microos",
            "",
            &[
                "Ignition, on ISO 9660 labelled ignition",
                "  ignition/config.ign",
            ],
        ),
    ] {
        let project = cluster(distro);
        project.ok(&format!("iso --node server-1 -o seed {flags}"));
        assert_eq!(
            fs::metadata(project.path("seed"))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
        let (shown, node) = (project.ok("inspect seed"), project.node("server-1"));
        assert_has(&shown, parts);
        assert!(
            !shown.contains("gzipped") && !shown.contains(node.k3s()["token"].as_str().unwrap())
        );
        assert_eq!(
            crate::common::Machine(inspect::open(&project.path("seed")).unwrap())
                .all_but_the_program(),
            node.all_but_the_program()
        );
    }
}

#[test]
fn images_are_the_same_in_any_time_zone_and_by_any_route() {
    let project = cluster("debian12");
    for (flag, name) in [("", "all/agent-1.iso"), ("--fat", "all/agent-1.img")] {
        project.ok(&format!("iso --all -o all {flag}"));
        let mut elsewhere = project.command(&format!("iso --node agent-1 {flag}"));
        let piped = elsewhere
            .env("TZ", "Asia/Tokyo")
            .env("SOURCE_DATE_EPOCH", "1800000000")
            .output()
            .unwrap();
        assert!(piped.stdout == fs::read(project.path(name)).unwrap());
    }
    // With the .gitignore.
    assert_eq!(fs::read_dir(project.path("all")).unwrap().count(), 11);
}

#[test]
fn the_instance_id_outlives_a_change_of_settings() {
    let project = cluster("debian12");
    let meta_data = |node: &str| {
        project.ok(&format!("iso --node {node} -o seed.iso"));
        project.ok("inspect seed.iso meta-data")
    };
    assert_eq!(
        meta_data("agent-1"),
        "instance-id: prod-agent-1\nlocal-hostname: agent-1\n"
    );
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml") + "\nhost: {kubevirt: false}",
    );
    assert_eq!(
        meta_data("agent-1"),
        "instance-id: prod-agent-1\nlocal-hostname: agent-1\n"
    );
    assert_eq!(meta_data("workers"), "instance-id: prod-workers\n");
}

#[test]
fn one_machine_needs_no_cluster_file() {
    let project = Project::empty();
    project.ok("iso --distro Ubuntu-24.04 -o seed.iso");
    assert_has(
        &project.ok("inspect --list seed.iso"),
        &["/usr/local/bin/cozybake-node"],
    );
}

#[test]
fn a_medium_that_the_distro_would_not_read_is_refused_with_what_works() {
    for (distro, flags, remedy) in [
        ("flatcar", "", "flatcar-install -i"),
        ("fcos", "--fat", "--embed LIVE.iso"),
        ("microos", "--layout nocloud", "the `ignition` volume"),
        ("debian12", "--layout ignition", "leave out `--layout`"),
    ] {
        assert_has(
            &cluster(distro).refused(&format!("iso --all -o out {flags}")),
            &["reads no such seed volume", remedy],
        );
    }
    assert_has(
        &cluster("debian12").refused("iso --node agent-1 -o cozybake.secrets.yaml"),
        &["would replace"],
    );
}

#[test]
fn embedding_changes_only_the_embed_area_and_can_be_repeated() {
    let project = cluster("fcos");
    for (info, skipped) in [
        (None, 0),
        (
            Some(r#"{"file": "images/ignition.img", "offset": 4096, "length": 32768}"#),
            4096,
        ),
    ] {
        let fresh = with_live_iso(&project, 65_536, info);
        project.ok("iso --node server-1 --embed live.iso -o first.iso");
        let first = fs::read(project.path("first.iso")).unwrap();
        let changed: Vec<_> = (0..fresh.len())
            .filter(|&at| fresh[at] != first[at])
            .collect();
        assert!(first.len() == fresh.len() && changed.iter().all(|&at| fresh[at] == 0));
        assert!(
            first[changed[0]..].starts_with(b"\xfd7zXZ\0\0\x01"),
            "xz with CRC32"
        );
        assert!(
            fresh[changed[0] - skipped..][..65_536]
                .iter()
                .all(|byte| *byte == 0)
        );
        assert_eq!(project.ok("inspect first.iso /etc/hostname"), "server-1\n");
        let again = project.bytes("iso --node agent-1 --embed first.iso");
        assert!(again == project.bytes("iso --node agent-1 --embed live.iso"));
    }
}

#[test]
fn what_cannot_be_embedded_is_refused() {
    let project = cluster("fcos");
    let live = with_live_iso(&project, 2048, None);
    assert_has(
        &project.refused("iso --node agent-1 --embed live.iso -o a.iso"),
        &["has room for 2048"],
    );
    assert_has(
        &project.refused("iso --node agent-1 --embed live.iso -o live.iso"),
        &["would replace"],
    );
    project
        .write("cut.iso", &live[..40_000])
        .ok("iso --node agent-1 --layout config-drive -o seed.iso");
    for other in ["cut.iso", "seed.iso", "cozybake.yaml", "absent.iso"] {
        assert_has(
            &project.refused(&format!("iso --node agent-1 --embed {other} -o a.iso")),
            &["is not a Fedora CoreOS"],
        );
    }
    let debian = cluster("debian12");
    with_live_iso(&debian, 65_536, None);
    assert_has(
        &debian.refused("iso --all --embed live.iso -o out"),
        &["`--embed` is for Fedora CoreOS"],
    );
}

#[test]
fn a_damaged_image_is_refused_without_a_crash() {
    let project = cluster("debian12");
    for flag in ["", "--fat"] {
        let image = project.bytes(&format!("iso --node agent-1 {flag}"));
        let data = image
            .windows(13)
            .position(|bytes| bytes == b"#cloud-config")
            .unwrap();
        for length in [600, 33_000, data + 100] {
            assert_has(
                &project
                    .write("cut", &image[..length.min(data + 100)])
                    .refused("inspect cut"),
                &["error:"],
            );
        }
    }
}

#[test]
fn large_files_are_streamed_and_only_listed() {
    let project = Project::empty();
    let large: Vec<u8> = (0..20_000_001_u32)
        .map(|index| (index % 251) as u8)
        .collect();
    let mut volume = Volume::new("cidata");
    volume
        .add_file(
            "bundle/helm-v4.2.0-linux-amd64.tar.gz",
            &project.write("large", &large).path("large"),
        )
        .unwrap();
    for filesystem in [Filesystem::Iso, Filesystem::Fat] {
        cozybake::for_tests::write_with(Some(&project.path("seed")), |file| {
            volume.write(file, filesystem)
        })
        .unwrap();
        assert_has(
            &project.ok("inspect seed"),
            &[
                "labelled cidata",
                "20000001  bundle/helm-v4.2.0-linux-amd64.tar.gz",
            ],
        );
        let image = fs::read(project.path("seed")).unwrap();
        let start = (0..image.len())
            .step_by(512)
            .find(|&at| image[at..].starts_with(&large[..512]))
            .unwrap();
        assert!(image[start..].starts_with(&large));
    }
}

#[test]
fn all_replaces_every_kind_of_our_own_media() {
    let seeds = [
        ("debian12", ""),
        ("rocky10", "--fat"),
        ("flatcar", "--layout config-drive"),
        ("microos", ""),
    ];
    let installers =
        ["rocky10", "debian12", "ubuntu2404", "leap15"].map(|distro| (distro, "--installer"));
    let live = [
        ("fcos", "--embed live.iso"),
        ("fcos", "--embed live.iso --installer"),
    ];
    for (distro, flags) in [&seeds[..], &installers, &live].concat() {
        let project = Project::new(&format!(
            "distro: {distro}\nprovider: metal\nnodes: [{{name: s, role: server, install_disk: nvme-one}}]"
        ));
        with_live_iso(&project, 262_144, None);
        for _ in 0..2 {
            project.ok(&format!("iso --all -o seeds {flags}"));
        }
    }
}

#[test]
fn all_keeps_a_disk_or_a_seed_of_the_users_that_has_a_nodes_name() {
    let project = cluster("debian12");
    let mut seed = Volume::new("cidata");
    seed.add("user-data", "#cloud-config\nhostname: cozybake-test\n")
        .unwrap();
    project
        .write("vms/agent-1.iso", crate::common::iso_of(&seed))
        .write("vms/server-2.img", b"QFI\xfb");
    let before = project.tree();
    assert_has(
        &project.refused("iso --all -o vms"),
        &["vms/agent-1.iso is in the way"],
    );
    assert_has(
        &project.refused("iso --all --fat -o vms"),
        &["vms/server-2.img is in the way"],
    );
    assert!(project.tree() == before);
}
