//! With `payload.url`, user-data has no size to meet and no secret to keep. The lab boots it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::clusters::{RSA_4096_KEYS, SITE_CA, full, noise, usual};
use crate::common::{FOUR_NODES, Machine, Project, RSA_KEY, SECRETS, assert_has, distros};
use crate::size::fits;
use cozybake::for_tests::Sha256;
use cozybake::for_tests::profile::Format;

const FOLDER_URL: &str = "https://files.example.com/boot/";
const PAYLOAD: &str = "payload: {url: 'https://files.example.com/boot'}\n";
const RENDER: &str = "render --all -o out";

fn payloads(project: &Project) -> BTreeSet<String> {
    let names = fs::read_dir(project.path("out/payload"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    names
        .map(|name| name.into_string().unwrap())
        .filter(|name| name != "index.html")
        .collect()
}

fn main_file(project: &Project, node: &str) -> Vec<u8> {
    let read = |file| fs::read(project.path(&format!("out/{node}/{file}")));
    read("user-data").or(read("config.ign")).unwrap()
}

/// The payload's name, as the node's file gives it.
fn payload_of(project: &Project, node: &str) -> String {
    let file = main_file(project, node);
    let text = String::from_utf8_lossy(&file).into_owned() + &Machine::from(&file).everything();
    text.split_once(FOLDER_URL).unwrap().1[..64].to_owned()
}

#[track_caller]
pub fn assert_holds_no_secret(file: &[u8]) {
    let machine = Machine::from(file);
    let text = [
        &String::from_utf8_lossy(file),
        machine.everything().as_str(),
        &machine.0.settings,
    ]
    .concat();
    for word in ["PRIVATE KEY", "/etc/rancher", "/etc/cozybake/ca"] {
        assert!(!text.contains(word), "{word}");
    }
    let values: Vec<_> = SECRETS
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() >= 24)
        .collect();
    assert!(values.len() >= 5);
    assert!(
        !values.iter().any(|value| text.contains(value)),
        "a part of the secrets file is in user-data"
    );
}

#[test]
fn every_cluster_fits_with_a_payload_and_its_user_data_holds_no_secret() {
    let manifest = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: x{}}}}}",
        noise(1 << 20)
    );
    for distro in [distros(Format::CloudInit), distros(Format::Ignition)].concat() {
        for provider in ["generic", "aws", "oci"] {
            let large = full(
                &distro,
                provider,
                &format!("{PAYLOAD}manifests: [large.yaml]"),
            );
            large.write("large.yaml", &manifest);
            for project in [usual(&distro, provider, PAYLOAD), large] {
                project.ok(RENDER);
                for node in ["server-1", "server-2", "server-3"] {
                    let file = main_file(&project, node);
                    assert!(
                        fits(provider, &file),
                        "{distro} on {provider}: {} bytes",
                        file.len()
                    );
                    assert_holds_no_secret(&file);
                    assert!(payloads(&project).contains(&payload_of(&project, node)));
                }
            }
        }
    }
}

#[test]
fn a_payload_holds_the_files_that_user_data_would_and_is_named_after_its_bytes() {
    let more = "host: {files: [{path: '/etc/a b', content: '', mode: '0640'}]}\n";
    for distro in ["rocky10", "flatcar"] {
        let project = usual(distro, "aws", &format!("{PAYLOAD}{more}"));
        assert_has(
            &project.messages(RENDER),
            &["upload the files in out/payload to https://files.example.com/boot/"],
        );
        let name = payload_of(&project, "server-1");
        let path = format!("out/payload/{name}");
        let bytes = project.read_bytes(&path);
        assert_eq!(Sha256::of(&bytes).0, name);
        assert_eq!(
            project.path(&path).metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
        let files = |machine: Machine| -> BTreeSet<_> {
            machine
                .0
                .files
                .into_iter()
                .map(|file| (file.path, file.mode, file.bytes))
                .collect()
        };
        assert!(
            files(Machine::from(&bytes)) == files(usual(distro, "metal", more).node("server-1"))
        );
    }
}

#[test]
fn cloud_init_keeps_what_it_must_see_and_what_reaches_the_url() {
    let machine = full("rocky10", "aws", PAYLOAD).node("server-1");
    let paths: Vec<_> = machine
        .0
        .files
        .iter()
        .map(|file| file.path.as_str())
        .collect();
    let expected = [
        "/etc/cozybake/payload.env",
        "/etc/pki/ca-trust/source/anchors/cozybake-0.crt",
        "/etc/systemd/system/cozybake@payload.service",
        "/usr/local/bin/cozybake-loader",
        "/etc/company",
    ];
    assert_eq!(paths, expected);
    assert_has(
        &machine.0.settings,
        &[
            "hostname: server-1",
            RSA_4096_KEYS.split(' ').nth(1).unwrap(),
        ],
    );
    assert_has(
        machine.file(expected[0]),
        &["http://proxy.example.com:3128", "ntp1.example.com"],
    );
}

#[test]
fn a_file_that_the_cloud_config_names_is_there_when_it_runs() {
    let files =
        "host: {files: [{path: /opt/set-up.sh, content: a}, {path: /opt/set-up, content: b}]}";
    let project = usual(
        "rocky10",
        "aws",
        &format!("{PAYLOAD}{files}\ncloud_config: [own.yaml]"),
    );
    project
        .write("own.yaml", "runcmd: [sh /opt/set-up.sh]")
        .ok(RENDER);
    let payload = Machine::from(
        &project.read_bytes(&format!("out/payload/{}", payload_of(&project, "server-1"))),
    );
    let user_data = Machine::from(&main_file(&project, "server-1"));
    assert!(user_data.has("/opt/set-up.sh") && !payload.has("/opt/set-up.sh"));
    assert!(payload.has("/opt/set-up") && !user_data.has("/opt/set-up"));
}

#[test]
fn ignition_fetches_and_verifies_by_itself() {
    let project = full("fcos", "aws", PAYLOAD);
    project.ok(RENDER);
    let name = payload_of(&project, "server-1");
    let config: Value = serde_json::from_str(&project.read("out/server-1/config.ign")).unwrap();
    assert_eq!(config.as_object().unwrap().len(), 1);
    let ignition = &config["ignition"];
    let replace = json!({"source": format!("{FOLDER_URL}{name}"), "verification": {"hash": format!("sha256-{name}")}});
    assert_eq!(ignition["config"], json!({"replace": replace}));
    assert_eq!(
        ignition["proxy"]["httpsProxy"],
        "http://proxy.example.com:3128"
    );
    assert_has(
        &ignition["security"].to_string(),
        &[SITE_CA.lines().nth(1).unwrap()],
    );
}

#[test]
fn only_the_payloads_of_changed_nodes_change_and_no_list_names_them() {
    let cluster = format!("distro: rocky10\n{PAYLOAD}{FOUR_NODES}");
    let project = Project::new(&cluster);
    project.ok(RENDER);
    let before = payloads(&project);
    assert_eq!(before.len(), 4);
    assert!(
        !before
            .iter()
            .any(|name| project.read("out/.cozybake.sha256").contains(name))
    );
    assert_eq!(project.read("out/payload/index.html"), "");
    project.ok("render --all -o out --check");

    fs::remove_file(project.path("out/payload/index.html")).unwrap();
    assert_eq!(
        project.run("render --all -o out --check").status.code(),
        Some(1)
    );

    project.write("out/payload/notes.txt", "mine");
    project.write("cozybake.yaml", cluster.replace("10.0.0.20", "10.0.0.21"));
    let report = project.ok(RENDER);
    assert_eq!(
        report,
        "unchanged server-1\nunchanged server-2\nunchanged server-3\nchanged   agent-1\n"
    );
    let after = payloads(&project);
    assert_eq!((before.intersection(&after).count(), after.len()), (3, 5));

    project.write(
        &format!("out/payload/{}", payload_of(&project, "server-2")),
        "cut off",
    );
    assert_eq!(
        project.run("render --all -o out --check").status.code(),
        Some(1)
    );
    assert_has(&project.ok(RENDER), &["changed   server-2"]);

    project.write("cozybake.yaml", cluster.replace(PAYLOAD, ""));
    assert!(!project.ok(RENDER).contains("gone"));
    assert_eq!(payloads(&project), BTreeSet::from(["notes.txt".to_owned()]));
}

#[test]
fn no_message_or_inspection_shows_a_payloads_name_or_a_secret() {
    for (distro, file) in [("rocky10", "user-data"), ("fcos", "config.ign")] {
        let project = usual(distro, "aws", PAYLOAD);
        let mut shown = project.messages(RENDER)
            + &project.messages("render --node server-1")
            + &project.ok("check");
        assert_has(
            &shown,
            &[
                "needs its payload",
                "with a payload",
                "# Upload the files in out/payload",
            ],
        );
        let name = payload_of(&project, "server-1");
        shown += &project.ok(&format!("inspect out/server-1/{file}"));
        shown += &project.ok(&format!("inspect out/payload/{name}"));
        assert_has(&shown, &["flannel-backend: none"]);
        assert!(!shown.contains(&name) && !shown.contains("PRIVATE KEY-----"));
    }
}

#[test]
fn seed_media_carry_everything() {
    let project = usual("rocky10", "aws", PAYLOAD);
    project.ok("iso --node server-1 -o seed.iso");
    assert_has(
        &project.ok("inspect --list seed.iso"),
        &["/usr/local/bin/cozybake-node"],
    );
}

#[test]
fn an_s3_url_brings_the_signer_and_the_instance_profile() {
    let project = usual("rocky10", "aws", "payload: {url: 's3://boot/prod/'}");
    let machine = project.node("server-1");
    assert_has(
        &machine.everything(),
        &["s3://boot/prod/", "AWS4-HMAC-SHA256"],
    );
    assert_has(&project.ok("check"), &["--iam-instance-profile"]);
    assert!(
        !usual("rocky10", "aws", PAYLOAD)
            .node("server-1")
            .everything()
            .contains("AWS4")
    );
}

#[test]
fn settings_that_cannot_work_are_named() {
    for (provider, more, said) in [
        (
            "aws",
            "payload: {url: 'ftp://a/b'}",
            "not an HTTP or S3 URL",
        ),
        (
            "aws",
            "payload: {url: 'https://a/b?signature=1'}",
            "no login, `?` or `#`",
        ),
        (
            "aws",
            "payload: {url: 'https://me:hunter2@a/b'}",
            "no login, `?` or `#`",
        ),
        (
            "aws",
            "payload: {url: 's3://a.b/c'}",
            "S3 folder of this name",
        ),
        (
            "oci",
            "payload: {url: 's3://a/b'}",
            "only an instance on AWS",
        ),
        (
            "gcp",
            "payload: {bucket: true}",
            "no bucket is made on `gcp`",
        ),
        (
            "aws",
            "payload: {bucket: true, url: 'https://a/b'}",
            "both in a bucket and at `url`",
        ),
        (
            "aws",
            "  - {name: payload, role: agent}\npayload: {url: 'https://a/b'}",
            "folder of payloads has this name",
        ),
    ] {
        assert_has(
            &usual("rocky10", provider, more).refused("check"),
            &["cozybake.yaml:", said],
        );
    }
    assert_has(
        &usual("rocky10", "aws", "payload: {url: 'http://a/b'}").messages("check"),
        &["unencrypted"],
    );
}

#[test]
fn the_remedy_for_a_file_that_is_too_large_works() {
    assert_has(
        &full("flatcar", "generic", "").refused(RENDER),
        &["set `payload: {url: ...}`"],
    );
    assert_has(
        &full("rocky10", "aws", "").refused("check"),
        &["`payload: {bucket: true}`", "`payload: {url: ...}`"],
    );
    full("rocky10", "aws", "payload: {bucket: true}").ok("check");

    let project = full("rocky10", "aws", PAYLOAD);
    project.write(
        "company.yaml",
        format!("write_files: [{{path: /a, content: x{}}}]", noise(40_000)),
    );
    assert_has(
        &project.refused(RENDER),
        &["your cloud-config", "to `host.files`"],
    );
}

#[test]
fn init_writes_a_file_that_is_too_large_as_the_remedy_is_a_setting_in_it() {
    let project = Project::empty();
    project.write("keys", format!("{RSA_4096_KEYS}{RSA_KEY}"));
    let said = project
        .messages("init --distro fcos --ssh-key keys --servers 10.0.0.10,10.0.0.11,10.0.0.12");
    assert_has(
        &said,
        &["`cozybake render` will say", "set `payload: {url: ...}`"],
    );
    project.write("cozybake.yaml", project.read("cozybake.yaml") + PAYLOAD);
    project.ok(RENDER);
}
