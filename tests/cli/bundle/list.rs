//! `bundle --list-images`.

use std::fs;

use super::vendor::{K3S, Site};
use crate::common::{FOUR_NODES, Project, assert_has};

/// The stand-in's project, with the real chart's name and more settings.
fn site_with(cozystack: &str, more: &str) -> Site {
    let site = Site::new("");
    let file = site.project.read("cozybake.yaml");
    let others = file.split("cozystack:").next().unwrap();
    site.project.write(
        "cozybake.yaml",
        format!("{others}cozystack: {{{cozystack}}}\n{more}"),
    );
    site
}

#[track_caller]
fn list_and_messages(site: &Site) -> (String, String) {
    let output = site.command("bundle --list-images").output().unwrap();
    let [list, messages] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{messages}");
    (list, messages)
}

#[track_caller]
fn list(site: &Site) -> String {
    list_and_messages(site).0
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "`{part}` is in:\n{text}");
    }
}

#[test]
fn the_list_has_the_engine_the_installer_and_what_operators_add() {
    let site = site_with("version: 1.6.2", "");
    site.publish(
        &format!("{K3S}-images.txt"),
        "docker.io/rancher/mirrored-pause:3.6\ndocker.io/rancher/mirrored-library-traefik:3\n",
    );
    let (list, messages) = list_and_messages(&site);
    assert_has(
        &list,
        &[
            "docker.io/rancher/mirrored-pause:3.6\n",
            "ghcr.io/cozystack/cozystack/cozy-installer:1.6.2\n",
            "ghcr.io/cozystack/cozystack/cozystack-operator:v1.6.2@sha256:",
            "ghcr.io/cozystack/cozystack/cozystack-packages@sha256:",
            "ghcr.io/fluxcd/source-controller:",
            "quay.io/kubevirt/virt-launcher:",
            "docker.io/victoriametrics/vmagent:",
            "registry.k8s.io/cluster-api/cluster-api-controller:",
            "registry.k8s.io/kube-scheduler:v1.35.1\n",
            "quay.io/piraeusdatastore/drbd9-bookworm:",
        ],
    );
    assert_lacks(
        &list,
        &[
            "traefik",
            "kube-vip",
            "drbd9-noble",
            "nfsplugin",
            "seaweedfs:",
            "nvcr.io",
        ],
    );
    assert!(messages.contains("may lack images") && !messages.contains("air-gap"));
    assert!(!site.project.path("cozybake.lock").exists());
}

#[test]
fn the_list_follows_bundles_services_distros_and_manifests() {
    let nodes = FOUR_NODES
        .replace("10.0.0.11}", "10.0.0.11, distro: debian13}")
        .replace("10.0.0.20}", "10.0.0.20, distro: rocky9}");
    let site = site_with(
        "bundles: {iaas: false, paas: false}, etcd: true, enable_packages: [external-dns], disable_packages: [goldpinger]",
        &format!(
            "api: {{vip: 10.0.0.5}}\nstorage: {{nfs: {{server: 10.0.0.2, share: /a}}}}\nmanifests: [job.yaml]\n{nodes}"
        ),
    );
    site.project.write(
        "job.yaml",
        "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {initContainers: [{image: 'alpine:3'}]}}}}",
    );
    let (list, messages) = list_and_messages(&site);
    assert_has(
        &list,
        &[
            "kube-vip/kube-vip:",
            "coreos/etcd:",
            "/external-dns:",
            "/nfsplugin:",
            "docker.io/library/alpine:3\n",
            "drbd9-bookworm:",
            "drbd9-trixie:",
            "drbd9-almalinux9:",
        ],
    );
    assert_lacks(
        &list,
        &["virt-launcher", "strimzi", "goldpinger", "drbd9-noble"],
    );
    assert_has(&messages, &["left to the bundle's air-gap archive", "404"]);
}

#[test]
fn every_release_whose_packages_are_known_has_its_images() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/cozystack");
    let (site, mut versions) = (site_with("version: 1.6.2", ""), Vec::new());
    for path in fs::read_dir(folder)
        .unwrap()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
    {
        let (minor, first) = path
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .rsplit_once('.')
            .unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let last = text
            .lines()
            .find_map(|line| line.strip_prefix(&format!("last_version: {minor}.")))
            .unwrap();
        versions.extend(
            (first.parse::<u32>().unwrap()..=last.parse().unwrap())
                .map(|patch| format!("{minor}.{patch}")),
        );
    }
    assert!(versions.len() >= 27);
    let file = site.project.read("cozybake.yaml");
    for version in versions {
        site.project
            .write("cozybake.yaml", file.replace("1.6.2", &version));
        let list = list(&site);
        // Some charts name the operator of a candidate, or of the patch before.
        let (minor, _) = version.rsplit_once('.').unwrap();
        assert_has(
            &list,
            &[
                &format!("cozy-installer:{version}\n"),
                &format!("cozystack-operator:v{minor}."),
                "cozystack-packages@",
                "source-controller",
                "drbd9-",
            ],
        );
        assert!(list.lines().count() > 120, "{version}");
    }
}

#[test]
fn a_later_release_needs_a_list_of_the_users_own_and_its_chart_is_read() {
    let site = Site::new("");
    site.publish_chart("1.99.0", "first");
    let file = site
        .project
        .read("cozybake.yaml")
        .replace("1.6.2", "1.99.0");
    site.project.write("cozybake.yaml", &file);
    let refusal = site.command("bundle --list-images").output().unwrap();
    assert_has(
        &String::from_utf8_lossy(&refusal.stderr),
        &["does not know the images of Cozystack 1.99.0", "--running"],
    );
    assert!(refusal.status.code() == Some(2) && refusal.stdout.is_empty());

    site.project
        .write("cozybake.yaml", file + "bundle: {images: [busybox]}");
    assert_eq!(
        list(&site),
        format!(
            "{}/cozy/installer:1.99.0\ndocker.io/library/busybox:latest\ndocker.io/team/hook:1\n\
             ghcr.io/cozy/operator:v1\nghcr.io/cozy/packages@sha256:{}\n",
            site.address,
            "12".repeat(32)
        )
    );
}

#[test]
fn own_lists_add_however_they_are_saved_and_patterns_take_away() {
    let site = site_with(
        "",
        "bundle: {image_lists: [more.txt], exclude_images: ['quay.io/*', docker.io/library/haproxy, typo]}",
    );
    site.project
        .write("more.txt", "# Ours\nquay.io/team/a:1\nnginx\n");
    let (plain, messages) = list_and_messages(&site);
    assert_has(
        &plain,
        &["quay.io/team/a:1\n", "docker.io/library/nginx:latest\n"],
    );
    assert_lacks(&plain, &["quay.io/kubevirt", "haproxy"]);
    assert!(
        messages.contains("`typo` in `bundle.exclude_images` matches no image")
            && !messages.contains("haproxy")
    );
    for text in [
        "\u{feff}  \"Quay.io/team/a:1\" # why\r\n\r\ndocker://nginx",
        "nginx quay.io/team/a:1\r",
    ] {
        site.project.write("more.txt", text);
        assert_eq!(list(&site), plain);
    }
    site.project.write("more.txt", "");
    assert_has(&list_and_messages(&site).1, &["more.txt is empty"]);
    site.project
        .write("more.txt", "nginx\nhttps://quay.io/team/a");
    assert_has(
        &site.project.refused("bundle --list-images"),
        &["more.txt:2:", "not an image's reference"],
    );
}

#[test]
fn kubeadm_and_rke2_have_their_own_images() {
    let site = site_with("", "");
    let file = site.project.read("cozybake.yaml");
    let secrets = site.project.read("cozybake.secrets.yaml");
    let use_engine = |engine: &str, section: &str| {
        let others = file
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("k3s:"));
        let section = format!(
            "engine: {engine}\n{engine}: {{url: 'http://{}/{engine}', {section}}}\n",
            site.address
        );
        site.project
            .write("cozybake.yaml", section + &String::from_iter(others))
            .write(
                "cozybake.secrets.yaml",
                format!("{secrets}engine: {engine}"),
            );
    };
    use_engine("rke2", "version: v1.35.1+rke2r1");
    site.publish(
        "/rke2/v1.35.1%2Brke2r1/rke2-images-core.linux-amd64.txt",
        "docker.io/rancher/rke2-runtime:v1.35.1-rke2r1\ndocker.io/rancher/nginx-ingress-controller:v1\n",
    );
    let of_rke2 = list(&site);
    assert!(of_rke2.contains("rke2-runtime") && !of_rke2.contains("rancher/nginx"));

    // The lab asks the real kubeadm.
    use_engine(
        "kubeadm",
        "version: 1.34.3, cluster_config: {imageRepository: own.example/k8s}",
    );
    let stand_in = "#!/bin/sh\nwhile read -r key value; do [ $key != imageRepository: ] || echo $value/etcd:9; done <$5";
    let path = "/kubeadm/v1.34.3/bin/linux/amd64/kubeadm";
    site.publish(path, stand_in);
    site.publish(&format!("{path}.sha256"), &site.digest_of(path));
    let names = ["kube-apiserver:v1.34.3\n", "pause:", "etcd:9\n"]
        .map(|name| format!("own.example/k8s/{name}"));
    assert_has(&list(&site), &names.each_ref().map(String::as_str));

    fs::remove_dir_all(site.project.path("cache")).unwrap();
    site.publish(path, "#!/bin/sh\n: >ran");
    assert_has(&site.fails("bundle --list-images"), &["wrong checksum"]);
    assert!(!site.project.path("ran").exists());
}

#[test]
fn flags_of_different_jobs_are_refused() {
    let project = Project::empty();
    for args in [
        "",
        "--images",
        "--running",
        "-o a --running",
        "-o a --from b",
        "-o a --whole-indexes",
        "--list-images --images",
        "--push a.b --username c",
    ] {
        assert_has(&project.refused(&format!("bundle {args}")), &["Usage:"]);
    }
}
