//! The section `backup`, and `--restore`.

use crate::clusters::{noise, usual};
use crate::common::{FOUR_NODES, Machine, Project, assert_has, distros};
use crate::size::fits;
use cozybake::for_tests::profile::Format;

const PROGRAM: &str = "/usr/local/bin/cozybake-node";
const KEYS: &str = "backup_access_key: THEACCESSKEY\nbackup_secret_key: the/secret+key\n";
const BUCKET: &str = "backup: {s3: {bucket: etcd}}";
const NAME: &str = "etcd-20270131T1800Z";

fn with_keys(project: Project, keys: &str) -> Project {
    let secrets = project.read("cozybake.secrets.yaml");
    project.write("cozybake.secrets.yaml", secrets + keys);
    project
}

fn with_bucket(settings: &str) -> Project {
    with_keys(
        Project::new(&format!("distro: debian12\n{FOUR_NODES}{settings}")),
        KEYS,
    )
}

#[test]
fn only_servers_that_have_a_place_for_snapshots_get_the_program_and_the_keys() {
    let project = with_bucket(BUCKET);
    let server = project.node("server-2");
    assert_eq!(
        server.env("BUCKET_URL"),
        ["https://s3.us-east-1.amazonaws.com/etcd"]
    );
    assert_eq!(server.env("BUCKET_SECRET_KEY"), ["the/secret+key"]);
    let without = with_bucket("");
    assert_eq!(
        project.bytes("render --node agent-1"),
        without.bytes("render --node agent-1")
    );
    assert!(!without.node("server-1").everything().contains("backup"));

    project.ok("render --node server-2 -o user-data");
    let shown = project.ok("inspect user-data /etc/cozybake/node.env");
    assert_has(&shown, &["BUCKET_URL"]);
    for secret in ["THEACCESSKEY", "secret+key", &server.env("BACKUP_KEY")[0]] {
        assert!(!shown.contains(secret), "{shown}");
    }

    for (setting, keeps) in [("", true), ("backup: {data_disks: false}", false)] {
        let server = usual("debian12", "metal", setting).node("server-3");
        assert_eq!(server.file(PROGRAM).contains("write_to_pool"), keeps);
    }
}

#[test]
fn an_endpoint_is_signed_for_as_curl_will_name_it() {
    for (endpoint, url) in [
        ("S3.Example.com", "https://s3.example.com/etcd"),
        ("https://s3.example.com:443/", "https://s3.example.com/etcd"),
        ("http://10.0.0.2:9000", "http://10.0.0.2:9000/etcd"),
    ] {
        let settings =
            format!("backup: {{s3: {{endpoint: '{endpoint}', bucket: etcd, folder: /a/b/}}}}");
        let server = with_bucket(&settings).node("server-1");
        assert_eq!(server.env("BUCKET_URL"), [url]);
        assert_eq!(server.env("BUCKET_FOLDER"), ["a/b"]);
    }
}

#[test]
fn a_schedule_becomes_a_timer_in_utc() {
    for (cron, calendar) in [
        ("0 */6 * * *", "0,6,12,18:0"),
        ("@Daily", "0:0"),
        (
            "10-30/10,45  2 * * MON-wed,7",
            "mon,sun,tue,wed 2:10,20,30,45",
        ),
        ("* * 29 feb *", "*-2-29 *:*"),
        ("50/5 0 1 * *", "*-*-1 0:50,55"),
    ] {
        let server = usual(
            "debian12",
            "metal",
            &format!("backup: {{schedule: '{cron}'}}"),
        )
        .node("server-1");
        assert_eq!(
            server.env("SCHEDULE"),
            [format!("--on-calendar={calendar} UTC")]
        );
    }
}

#[test]
fn what_cannot_work_is_refused() {
    let s3 = |more| format!("backup: {{s3: {{bucket: etcd, {more}}}}}");
    let schedule = |cron| format!("backup: {{s3: {{bucket: etcd}}, schedule: '{cron}'}}");
    let own_storage = "\ncozystack: {root_host: a.example, ingress: true, object_storage: true}";
    for (settings, said) in [
        (s3("endpoint: s3.example.com/etcd"), "without the bucket"),
        (s3("endpoint: 'https://a:b@s3.example.com'"), "or a login"),
        (s3("folder: a/../b"), "not a folder"),
        (s3("folder: 'a b'"), "not a folder"),
        (
            s3("endpoint: s3.a.example") + own_storage,
            "own object storage",
        ),
        (
            "backup: {s3: {bucket: 's3://etcd'}}".into(),
            "without `s3://`",
        ),
        (schedule("0 0 * * * *"), "not a schedule"),
        (schedule("*/90 * * * *"), "not a schedule"),
        (schedule("*/0 24 * * *"), "not a schedule"),
        (schedule("0 0 1 * mon"), "both a day and a weekday"),
        (schedule("0 0 30 2 *"), "never comes"),
        (
            "backup: {s3: {bucket: etcd}, keep: 0}".into(),
            "out of range",
        ),
        ("backup: {keep: 5}".into(), "add `backup.s3`"),
        ("backup: {schedule: '@daily'}".into(), "nowhere to go"),
        ("backup: {data_disks: true}".into(), "no server has"),
    ] {
        assert_has(&with_bucket(&settings).refused("check"), &[said]);
    }
    for (keys, said) in [
        ("backup_access_key: a\n", "add `backup_secret_key`"),
        (
            "backup_access_key: 'a\"b'\nbackup_secret_key: b\n",
            "has a character",
        ),
        (
            "backup_access_key: a\nbackup_secret_key: ${KEY}\n",
            "never expanded",
        ),
    ] {
        let project = with_keys(Project::four_nodes(BUCKET), keys);
        assert_has(&project.refused("check"), &[said]);
        project.ok("check --no-secrets");
    }
}

#[test]
fn k3s_is_asked_for_a_plain_snapshot_at_its_port() {
    let settings =
        "api: {port: 7443}\nk3s: {server_config: {etcd-snapshot-compress: true, etcd-s3: true}}";
    assert_eq!(
        usual("debian12", "metal", settings)
            .node("server-1")
            .env("SNAPSHOT_OPTIONS"),
        [
            "--etcd-s3=false",
            "--etcd-snapshot-compress=false",
            "--etcd-server=https://127.0.0.1:7443"
        ]
    );
}

#[test]
fn restore_changes_the_first_servers_file_alone_in_each_command() {
    let project = with_keys(usual("debian12", "aws", BUCKET), KEYS);
    for given in [
        NAME,
        "ETCD-20270131t1800z",
        "s3://etcd/hash/etcd-20270131T1800Z",
    ] {
        let first = Machine::from(&project.bytes(&format!("render --restore {given}")));
        assert_eq!(first.env("RESTORE"), [NAME]);
    }
    project.ok("render --all -o usual");
    project.ok("render --all -o out --restore latest");
    for (name, is_same) in [("server-1", false), ("server-2", true)] {
        let [usual, out] = ["usual", "out"]
            .map(|folder| project.read_bytes(&format!("{folder}/{name}/user-data")));
        assert_eq!(usual == out, is_same);
    }

    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml") + "\npayload: {bucket: false}",
    );
    project.ok("terraform -o infra --restore latest");
    let first = Machine::from(&project.read_bytes("infra/nodes/server-1/user-data"));
    assert_eq!(first.env("RESTORE"), ["latest"]);
}

#[test]
fn restore_needs_a_snapshot_a_place_and_the_first_server() {
    let project = with_bucket(BUCKET);
    for (call, said) in [
        ("render --restore yesterday", "not the name of a snapshot"),
        (
            "render --restore latest --node server-2",
            "only the first server",
        ),
    ] {
        assert_has(&project.refused(call), &[said]);
    }
    assert_has(
        &with_bucket("").refused("render --restore latest"),
        &["would find no snapshot"],
    );
    let said = Project::empty().refused("render --distro rocky10 --restore latest");
    assert_has(&said, &["needs the cluster file"]);
}

#[test]
fn a_cluster_that_fits_aws_can_be_restored_there() {
    const PACKAGE: &str = "/etc/cozybake/platform/20-package.yaml";
    for distro in distros(Format::CloudInit) {
        let project = with_keys(usual(&distro, "aws", BUCKET), KEYS);
        assert!(
            fits("aws", &project.bytes("render --restore latest")),
            "{distro}"
        );
    }
    // Filled up to the limit by a file that must stay.
    let project = with_keys(
        usual(
            "rocky10",
            "aws",
            &format!("{BUCKET}\ncloud_config: [own.yaml]"),
        ),
        KEYS,
    );
    let fill = |digits| {
        let file = format!(
            "#cloud-config\nwrite_files: [{{path: /etc/own, content: x{}}}]",
            noise(digits)
        );
        project
            .write("own.yaml", file)
            .run("render --node server-1")
            .status
            .success()
    };
    let most = (0..64)
        .collect::<Vec<_>>()
        .partition_point(|step| fill(step * 64))
        - 1;
    assert!(fill(most * 64));
    let tight = Machine::from(&project.bytes("render --restore latest"));
    assert!(!tight.has(PACKAGE));
    assert_has(
        tight.file(PROGRAM),
        &["older than the end of the installation"],
    );

    let roomy = with_keys(usual("rocky10", "metal", BUCKET), KEYS);
    assert!(Machine::from(&roomy.bytes("render --restore latest")).has(PACKAGE));
}
