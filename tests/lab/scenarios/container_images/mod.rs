//! `bundle --images` and `bundle --push` between real registries, with skopeo as the judge.

mod benchmarks;
mod line;
mod registry;

use std::fs;
use std::time::{Duration, Instant};

use cozybake_lab::{K3S_VERSION, Kubeadm, Lab};
use serde_json::{Value, json};

use line::{Line, State};
use registry::{DOCKER, OCI, Registry, hex_of};

const MIB: usize = 1 << 20;

/// A cluster that needs the chart and these images. `sources` has the port that stands for each of
/// their registries.
fn write_cluster(lab: &Lab, images: &[String], sources: &[(&str, u16)]) {
    let url =
        |(name, port): &(&str, u16)| (name.to_string(), json!(format!("http://127.0.0.1:{port}")));
    let sources: Value = sources
        .iter()
        .map(url)
        .collect::<serde_json::Map<_, _>>()
        .into();
    let bundle = json!({"images": images, "exclude_images": ["*"], "sources": sources});
    lab.cluster(&format!(
        "distro: debian12\nprovider: metal\nbundle: {bundle}"
    ));
    lab.sh(&format!(
        "cd {}/k3s/{K3S_VERSION}; echo none >k3s-airgap-images-amd64.tar.zst; sha256sum k3s* >sha256sum-amd64.txt",
        lab.downloads_folder().display()
    ));
}

#[track_caller]
fn fails_with(lab: &Lab, script: &str, parts: &[&str]) {
    let ran = lab.try_sh(script);
    assert!(
        !ran.ok() && parts.iter().all(|part| ran.stderr.contains(part)),
        "{ran}"
    );
}

/// skopeo holds every blob that it copies against its digest.
fn assert_skopeo_gets(lab: &Lab, source: &str, layer: &Value) {
    lab.sh(&format!(
        "rm -rf copy; skopeo copy --quiet {source} dir:copy; test -s copy/{}",
        hex_of(layer)
    ));
}

fn site_with_a_private_ca_and_a_login(lab: &Lab) -> Registry {
    lab.sh(
        r#"key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'; mkdir trusted
        openssl req -x509 $key -subj /CN=site -keyout ca.key -out trusted/ca.crt
        openssl req -x509 $key -subj /CN=registry -CA trusted/ca.crt -CAkey ca.key -keyout tls.key -out tls.crt \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        echo open-sesame >password
        perl -e 'print "loader:", crypt("open-sesame", q($2b$04$) . "." x 22), "\n"' >htpasswd
        mkdir docker; jq -n '{auths: {"127.0.0.1:6020": {auth: ("loader:open-sesame" | @base64)}}}' >docker/config.json"#,
    );
    let settings = json!({
        "http": {"tls": {"certificate": "tls.crt", "key": "tls.key"}},
        "auth": {"htpasswd": {"realm": "site", "path": "htpasswd"}},
    });
    Registry::start(lab, 6020, settings)
}

#[test]
fn images_go_from_several_registries_through_a_tar_file_to_the_site() {
    let lab = Lab::new();
    let [hub, quay] = [6000, 6010].map(|port| Registry::start(&lab, port, json!({})));
    let (base, mut expected, mut foreign) = (hub.layer(MIB), Vec::new(), Vec::new());
    for (name, types) in [("oci", OCI), ("docker", DOCKER)] {
        let repository = format!("team/{name}");
        let [amd64, arm64, alone] = [1000; 3].map(|size| hub.layer(size));
        let platforms = [("arm64", &arm64), ("amd64", &amd64)];
        let images = platforms
            .map(|(architecture, own)| hub.image(&repository, types, architecture, &[&base, own]));
        let index = hub.index(&repository, types, &images);
        hub.tag(&repository, "1", &index);
        hub.tag(
            &repository,
            "alone",
            &hub.image(&repository, types, "amd64", &[&base, &alone]),
        );
        let pin = format!("@sha256:{}", hex_of(&index));
        for (version, layer) in [(":1", &amd64), (&pin, &amd64), (":alone", &alone)] {
            expected.push((format!("docker.io/{repository}{version}"), layer.clone()));
        }
        foreign.push(arm64);
    }
    let namesake = quay.layer(1000);
    quay.tag(
        "team/oci",
        "1",
        &quay.image("team/oci", OCI, "amd64", &[&namesake]),
    );
    expected.push(("quay.io/team/oci:1".into(), namesake));
    let names: Vec<_> = expected.iter().map(|(name, _)| name.clone()).collect();
    write_cluster(
        &lab,
        &names,
        &[("docker.io", hub.port), ("quay.io", quay.port)],
    );

    lab.sh("cozybake bundle --images -o bundle.tar; mkdir out; tar -C out -xf bundle.tar; cd out; sha256sum --strict -c SHA256SUMS");
    for layer in &foreign {
        assert!(
            !lab.path(&format!("out/images/blobs/sha256/{}", hex_of(layer)))
                .exists()
        );
    }
    for (name, layer) in &expected {
        assert_skopeo_gets(&lab, &format!("oci:out/images:{name}"), layer);
    }

    hub.stop();
    quay.stop();
    let _site = site_with_a_private_ca_and_a_login(&lab);
    lab.sh("rm -r cozybake.* out ~/.cache/cozybake");
    let push = "cozybake bundle --push 127.0.0.1:6020/cozy --from bundle.tar";
    let trusting = format!("{push} --ca-file trusted/ca.crt");
    fails_with(&lab, push, &["unknown CA", "--ca-file"]);
    fails_with(&lab, &trusting, &["answered 401", "--password-stdin"]);
    let printed = lab.sh(&format!(
        "{trusting} --username loader --password-stdin <password"
    ));
    assert_eq!(lab.sh(&format!("DOCKER_CONFIG=docker {trusting}")), printed);

    let settings: Value = serde_saphyr::from_str(&printed).unwrap();
    assert_eq!(
        settings["registries"]["auth"],
        json!({"127.0.0.1:6020": {"username": "loader"}})
    );
    let at_site = |name: &str| {
        let (registry, rest) = name.split_once('/').unwrap();
        let mirror = settings["registries"]["mirrors"][registry][0]
            .as_str()
            .unwrap();
        format!(
            "{}/{rest}",
            mirror.replace("https://", "").replace("/v2/", "/")
        )
    };
    for (name, layer) in &expected {
        let source = format!(
            "--src-cert-dir trusted --authfile docker/config.json docker://{}",
            at_site(name)
        );
        assert_skopeo_gets(&lab, &source, layer);
    }
    let chart = at_site(&format!(
        "{}/cozystack/cozy-installer",
        lab.registry().address()
    ));
    lab.sh(&format!(
        "helm pull --ca-file trusted/ca.crt --registry-config docker/config.json --version 1.6.2 oci://{chart}"
    ));
}

#[test]
fn slow_damage_a_cut_a_full_disk_and_429_leave_a_run_that_finishes() {
    let lab = Lab::new();
    let [source, site] = [6000, 6010].map(|port| Registry::start(&lab, port, json!({})));
    let [inward, outward] = [&source, &site].map(|registry| Line::to(&lab, registry.port));
    let layer = source.layer(24 * MIB);
    source.tag(
        "team/app",
        "1",
        &source.image("team/app", OCI, "amd64", &[&layer]),
    );
    write_cluster(
        &lab,
        &["quay.io/team/app:1".into()],
        &[("quay.io", inward.port)],
    );
    let pull = "cozybake bundle --images -o bundle";
    let finishes = |script: &str| {
        let ran = lab.try_sh(script);
        assert!(ran.ok(), "{ran}");
        assert_skopeo_gets(&lab, "oci:bundle/images:quay.io/team/app:1", &layer);
        ran.stderr
    };
    let flip_a_bit = |path: &std::path::Path| {
        let mut bytes = fs::read(path).unwrap();
        bytes[MIB] ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let cut = State {
        cut_at: Some(16 * MIB),
        ..State::default()
    };
    let crowded = || State {
        crowded_until: Some(Instant::now() + Duration::from_secs(8)),
        ..State::default()
    };

    flip_a_bit(&source.file_of(&layer));
    fails_with(
        &lab,
        pull,
        &["pulling quay.io/team/app:1: wrong checksum", hex_of(&layer)],
    );
    flip_a_bit(&source.file_of(&layer));
    finishes(pull);

    lab.sh("rm -r bundle");
    inward.set(cut);
    fails_with(
        &lab,
        pull,
        &["pulling quay.io/team/app:1", "giving up after 4 tries"],
    );
    inward.set(State::default());
    finishes(pull);
    assert!(
        inward.carried() < 12 * MIB,
        "it did not resume: {}",
        inward.carried()
    );

    lab.sh("rm -r bundle; mkdir small");
    let said = finishes(
        "unshare --mount bash -ec 'mount -t tmpfs -o size=10m small small
        if cozybake bundle --images -o small; then exit 1; fi
        mount -o remount,size=200m small; cozybake bundle --images -o small; cp -r small bundle'",
    );
    assert!(
        said.contains("writing small/images/") && said.contains("No space left on device"),
        "{said}"
    );

    // For longer than four tries last.
    lab.sh("rm -r bundle");
    inward.set(crowded());
    assert!(finishes(pull).contains("wants fewer requests (429)"));

    let push = format!("cozybake bundle --push http://127.0.0.1:{}", outward.port);
    flip_a_bit(&lab.path(&format!("bundle/images/blobs/sha256/{}", hex_of(&layer))));
    fails_with(
        &lab,
        &push,
        &["the bundle bundle is damaged", hex_of(&layer)],
    );
    finishes(pull);
    outward.set(cut);
    fails_with(
        &lab,
        &push,
        &["pushing quay.io/team/app", "giving up after 4 tries"],
    );
    outward.set(crowded());
    assert!(finishes(&push).contains("wants fewer requests (429)"));
    let pushed = format!(
        "--src-tls-verify=false docker://127.0.0.1:{}/quay.io/team/app:1",
        site.port
    );
    assert_skopeo_gets(&lab, &pushed, &layer);
    outward.set(State::default());
    finishes(&push);
    assert!(outward.carried() < MIB, "it sent the layer again");
}

#[test]
fn slow_the_list_has_every_image_that_a_running_control_plane_has() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    kubeadm.cluster(
        &lab,
        "distro: debian12\nnodes: [{name: server, role: server, ip: 10.0.0.10}]",
    );
    let listed = lab.sh("cozybake bundle --list-images");
    let server = kubeadm.machine(&lab, "server").ip("10.0.0.10").start();
    server.wait_done();
    lab.sh("cozybake kubeconfig -o kubeconfig
        kubectl create cronjob yearly --image team/report:7 --schedule '0 0 29 2 *'");
    let running = lab.sh("cozybake bundle --list-images --running");
    assert!(
        running.contains("docker.io/team/report:7") && running.contains("/cozystack/standin:"),
        "{running}"
    );
    let of_kubeadm: Vec<_> = running
        .lines()
        .filter(|line| line.starts_with("registry.k8s.io/"))
        .collect();
    assert_eq!(of_kubeadm.len(), 5, "{running}");
    for image in of_kubeadm {
        assert!(
            listed.lines().any(|line| line == image),
            "{image} is not in {listed}"
        );
    }
    assert!(!listed.contains("kube-proxy"));
}
