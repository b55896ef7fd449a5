//! `bundle --images`, `pin --images` and `bundle --push`. The lab has them between real registries.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use super::registry::{Registry, digest_of};
use super::vendor::Site;
use crate::common::assert_has;

const BOTH: [&str; 2] = ["amd64", "arm64"];

/// A cluster that needs the chart and these images, which come from `source`.
fn site_with(source: &Registry, images: &str) -> Site {
    let site = Site::new("");
    let sources = format!("{{quay.io: 'http://{}'}}", source.address);
    let bundle =
        format!("bundle: {{exclude_images: ['*'], sources: {sources}, images: [{images}]}}");
    site.project.write(
        "cozybake.yaml",
        site.project.read("cozybake.yaml") + &bundle,
    );
    site
}

fn blob_path(text: &str) -> String {
    format!("bundle/images/blobs/{}", digest_of(text).replace(':', "/"))
}

fn holds(site: &Site, text: &str) -> bool {
    site.project.path(&blob_path(text)).exists()
}

fn push_to(registry: &Registry) -> String {
    format!("bundle --push http://{}/cozy", registry.address)
}

#[test]
fn each_blob_of_the_wanted_architectures_comes_once_through_429_and_tokens_that_run_out() {
    let source = Registry::start();
    source.publish("team/a", "1", "a", &BOTH);
    source.publish("team/b", "1", "b", &["amd64"]);
    let site = site_with(&source, "quay.io/team/a:1, quay.io/team/b:1");
    source.content().tokens_run_out = true;
    source.content().refusals = 1;
    assert_has(
        &site.ok("bundle --images -o bundle"),
        &["wants fewer requests"],
    );
    let pulled = source.take_requests("GET");
    assert_eq!(
        pulled
            .iter()
            .filter(|line| line.contains("/blobs/"))
            .count(),
        4 + 1
    );
    assert!(holds(&site, "a amd64") && !holds(&site, "a arm64"));

    site.ok("bundle --images -o bundle");
    assert_eq!(source.take_requests(""), [""; 0]);
    site.ok("bundle --images -o first.tar");
    fs::remove_dir_all(site.project.path("cache")).unwrap();
    site.ok("bundle --images -o second.tar");
    assert!(site.bytes("first.tar") == site.bytes("second.tar"));
}

#[test]
fn a_pinned_tag_keeps_its_image_until_its_line_is_removed() {
    let source = Registry::start();
    let first = source.publish("team/a", "latest", "first", &BOTH);
    let site = site_with(&source, "quay.io/team/a");
    site.ok("pin");
    assert!(
        site.project.read("cozybake.lock").contains("format: 1\n")
            && source.take_requests("").is_empty()
    );
    site.ok("pin --images");
    let lock = site.project.read("cozybake.lock");
    assert_has(
        &lock,
        &[
            "format: 2\n",
            "quay.io/team/a:latest",
            &first["sha256:".len()..],
        ],
    );
    site.ok("render");

    source.publish("team/a", "latest", "second", &BOTH);
    site.ok("pin");
    site.ok("bundle --images -o bundle");
    assert!(holds(&site, "first amd64") && site.project.read("cozybake.lock") == lock);
    let others = lock
        .split_inclusive('\n')
        .filter(|line| !line.contains("team/a"));
    site.project
        .write("cozybake.lock", String::from_iter(others));
    site.ok("bundle --images -o bundle");
    assert!(holds(&site, "second amd64") && !holds(&site, "first amd64"));
}

#[test]
fn every_image_that_cannot_be_had_is_named_before_any_layer_is_pulled() {
    let source = Registry::start();
    source.publish("team/a", "1", "a", &BOTH);
    source.publish("team/arm", "1", "arm", &["arm64"]);
    let site = site_with(
        &source,
        "quay.io/team/a:1, quay.io/team/a:2, quay.io/team/b:1",
    );
    assert_has(
        &site.fails("bundle --images -o bundle"),
        &[
            "quay.io/team/a:2: 127.0.0.1:",
            "quay.io/team/b:1",
            "404",
            "bundle.exclude_images",
        ],
    );
    let site = site_with(&source, "quay.io/team/a:1, quay.io/team/arm:1");
    assert_has(
        &site.fails("bundle --images -o bundle"),
        &["arm:1: it is not built for amd64"],
    );
    assert!(!source.take_requests("").concat().contains("/blobs/"));
    assert!(!site.project.path("cozybake.lock").exists());
}

#[test]
fn a_folder_of_the_users_own_images_is_left_alone() {
    let source = Registry::start();
    for own in ["bundle/images/photo.png", "bundle/images/index.json"] {
        let site = site_with(&source, "");
        site.ok("pin");
        site.project.write(own, "{}");
        let before = site.project.tree();
        let output = site.command("bundle --images -o bundle").output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), &["did not write"]);
        assert!(output.status.code() == Some(2) && site.project.tree() == before);
    }
}

#[test]
fn a_strict_registry_takes_tags_and_asks_for_whole_indexes_where_digests_name_them() {
    let (source, strict) = (Registry::start(), Registry::start());
    source.publish("team/a", "1", "tagged", &BOTH);
    let index = source.publish("team/a", "old", "pinned", &BOTH);
    let site = site_with(
        &source,
        &format!("quay.io/team/a:1, quay.io/team/a:1@{index}"),
    );
    assert_has(
        &site.ok("bundle --images -o bundle"),
        &["warning: Harbor", "--whole-indexes"],
    );
    assert_has(
        &site.fails(&push_to(&strict)),
        &[&format!("quay.io/team/a:1@{index}"), "--whole-indexes"],
    );
    let at_site = |version: &str| {
        strict.content().files[&format!("cozy/quay.io/team/a/manifests/{version}")].clone()
    };
    let tagged = at_site("1");

    assert!(
        !site
            .ok("bundle --images --whole-indexes -o bundle")
            .contains("Harbor")
    );
    assert!(holds(&site, "pinned arm64") && !holds(&site, "tagged arm64"));
    site.ok(&push_to(&strict));
    assert_eq!(digest_of(at_site(&index)), index);
    assert_eq!(
        digest_of(at_site(&index.replace("sha256:", "pinned-"))),
        index
    );
    assert_eq!(at_site("1"), tagged);
}

#[test]
fn the_printed_settings_lead_nodes_to_the_pushed_images() {
    let (source, target) = (Registry::start(), Registry::start());
    source.publish("team/a", "1", "a", &BOTH);
    let site = site_with(&source, "quay.io/team/a:1");
    site.ok("bundle --images -o bundle");
    let printed = site.command(&push_to(&target)).output().unwrap().stdout;
    let file = [site.bytes("cozybake.yaml"), b"\n".into(), printed].concat();
    site.project.write("cozybake.yaml", file);
    let registries = super::rendered(&site).objects("/etc/rancher/k3s/registries.yaml");
    for (registry, image) in [
        ("quay.io".into(), "team/a/manifests/1"),
        (site.address.to_string(), "cozy/installer/manifests/1.6.2"),
    ] {
        let mirror = registries[0]["mirrors"][registry]["endpoint"][0]
            .as_str()
            .unwrap();
        let folder = mirror
            .strip_prefix(&format!("http://{}/v2/", target.address))
            .unwrap();
        assert!(
            target
                .content()
                .files
                .contains_key(&format!("{folder}/{image}"))
        );
    }
}

#[test]
fn logins_come_from_docker_or_from_standard_input_and_are_never_shown() {
    let (source, target) = (Registry::start(), Registry::start());
    source.publish("team/a", "1", "a", &BOTH);
    source.content().login = Some("reader:hunter2".into());
    target.content().login = Some("loader:hunter3 ".into());
    let site = site_with(&source, "quay.io/team/a:1");
    assert_has(
        &site.fails("bundle --images -o bundle"),
        &["401", "docker login"],
    );

    let helper = "docker/docker-credential-keys";
    site.project
        .write(
            "docker/config.json",
            format!(
                r#"{{"auths": {{"{}": {{}}}}, "credsStore": "keys"}}"#,
                source.address
            ),
        )
        .write(
            helper,
            "#!/bin/sh\nread -r host; echo '{\"Username\": \"reader\", \"Secret\": \"hunter2\"}'",
        )
        .write("password", "hunter3 \r\n");
    fs::set_permissions(site.project.path(helper), fs::Permissions::from_mode(0o755)).unwrap();
    let run = |args: &str| {
        let (mut command, docker) = (site.command(args), site.project.path("docker"));
        command.env("DOCKER_CONFIG", &docker).env("PATH", &docker);
        let output = command
            .stdin(File::open(site.project.path("password")).unwrap())
            .output()
            .unwrap();
        assert!(!format!("{output:?}").contains("hunter"), "{output:?}");
        output.status.code().unwrap()
    };
    assert_eq!(run("bundle --images -o bundle"), 0);
    assert_eq!(run(&push_to(&target)), 1);
    assert_eq!(
        run(&format!(
            "bundle --push http://loader:hunter3@{}",
            target.address
        )),
        2
    );
    assert_eq!(
        run(&format!(
            "{} --username loader --password-stdin",
            push_to(&target)
        )),
        0
    );
}

#[test]
fn a_bundle_that_lacks_a_file_sends_nothing() {
    let (source, target) = (Registry::start(), Registry::start());
    source.publish("team/a", "1", "a", &BOTH);
    let site = site_with(&source, "quay.io/team/a:1");
    assert_has(
        &site.project.refused(&push_to(&target)),
        &["the bundle bundle cannot be read"],
    );
    site.ok("bundle -o bundle");
    assert_has(
        &site.project.refused(&push_to(&target)),
        &["has no container images", "--images"],
    );
    site.ok("bundle --images -o bundle");
    site.project.write(&blob_path("a amd64"), "a");
    assert_has(
        &site.fails(&push_to(&target)),
        &["is damaged", "has the wrong size"],
    );
    fs::remove_file(site.project.path(&blob_path("a amd64"))).unwrap();
    assert_has(
        &site.fails(&push_to(&target)),
        &["is damaged", "is missing"],
    );
    assert_eq!(target.take_requests(""), [""; 0]);
}
