//! `inspect` shows what a file does, and none of its secrets.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::common::{Project, SECRETS, assert_has};
use cozybake::for_tests::gzip;
use cozybake::for_tests::inspect::masked;

#[test]
fn inspect_shows_every_file_and_no_secret() {
    let project = Project::four_nodes(
        "proxy: {url: 'http://me:hunter1@proxy:3128'}
registries: {mirrors: {docker.io: ['https://m']}, auth: {m: {username: me, password: hunter2, tenants: true}}}
k3s: {server_config: {etcd-s3-secret-key: hunter3}}
manifests: [secret.yaml]
cloud_config: [own.yaml]
host: {files: [{path: /root/.netrc, content: hunter6, mode: 0600}]}",
    );
    project.write(
        "secret.yaml",
        "apiVersion: v1\nkind: Secret\nstringData:\n  a: |\n    hunter4\n",
    );
    project.write(
        "own.yaml",
        "#cloud-config\nchpasswd: {users: [{name: a, password: hunter5}]}",
    );
    project.ok("render --node server-1 -o user-data");
    let shown = project.ok("inspect user-data");
    assert_has(
        &shown,
        &[
            "0600",
            "==> /etc/rancher/k3s/config.yaml <==",
            "flannel-backend: none",
            "token: <masked>",
        ],
    );
    let machine = project.node("server-1");
    let key = machine
        .file("/etc/cozybake/ca/client-ca.key")
        .lines()
        .nth(1)
        .unwrap();
    let tokens = SECRETS
        .lines()
        .filter_map(|line| Some(line.split_once("_token: ")?.1.trim_matches('"')));
    for secret in tokens.chain([
        key,
        machine.file("/etc/rancher/node/password").trim(),
        "hunter",
        "bWU6aHVudGVy",
    ]) {
        assert!(!shown.contains(secret), "{secret} is shown");
    }
    assert_has(&project.refused("inspect cozybake.yaml"), &["hint:"]);
}

#[test]
fn inspect_hides_the_users_private_files_and_secret_objects() {
    let file = |path| format!("{{path: {path}, content: hunter2, mode: 0600}}");
    let files = ["/opt/app/login", "/etc/rancher/k3s/s3"]
        .map(file)
        .join(", ");
    let project = Project::new(&format!(
        "distro: microos\nprovider: metal\nhost: {{files: [{files}]}}\nmanifests: [own.json]"
    ));
    project.write(
        "own.json",
        r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": "hunter2"}}"#,
    );
    project.ok("render -o config.ign");
    let shown = project.ok("inspect config.ign");
    assert!(
        shown.contains("stringData") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn inspect_hides_what_sounds_secret_however_it_is_written() {
    let project = Project::new(
        "distro: debian12\nprovider: metal\ncloud_config: own.yaml\nmanifests: pod.yaml
host: {files: [{path: /etc/cozybake/mine, content: hunter2, mode: 0600}]}",
    );
    project.write(
        "own.yaml",
        r#"write_files:
- {path: /a, content: hunter2, permissions: '0o600'}
- {path: /b, content: "password = hunter2\nPresharedKey = hunter2\n{\"token\" : \"hunter2\"}\nport = 80"}"#,
    );
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nenv:\n- name: DB_PASSWORD\n  value: hunter2\n- name: A\n  value: shown";
    project.write("pod.yaml", pod).ok("render -o user-data");
    let shown = project.ok("inspect user-data");
    assert!(
        shown.contains("port = 80") && shown.contains("value: shown") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn a_secret_is_masked_in_commands_and_urls() {
    let lines = [
        "join --server x --token hunter2",
        "join --token=hunter2",
        "- [tailscale, up, --authkey, hunter2]",
        "- - join\n  - --token\n  - hunter2",
        "join --token \\\n  hunter2",
        "accessKey: hunter2",
        "AWS_ACCESS_KEY_ID=hunter2 aws s3 ls",
        "psk=hunter2",
        "- keys:\n    shared: hunter2",
        "passphrase: hunter2",
        "db_pass: hunter2",
        "- echo 'root:hunter2' | chpasswd",
        "chpasswd <<END\nroot:hunter2\nEND",
        "echo hunter2 | passwd --stdin root",
        "echo hunter2 | docker login --password-stdin",
        "docker login -u me -p hunter2",
        "sshpass -p hunter2 ssh host",
        "usermod -p hunter2 root",
        "curl -u me:hunter2 https://example.com",
        "curl -H 'Authorization: Bearer hunter2' https://example.com",
        "curl 'https://b.example.com/o?X-Amz-Expires=1&X-Amz-Signature=hunter2'",
        "source: https://a.example.com/c/b?sv=1&sig=hunter2",
        "url: https://objectstorage.example.com/p/hunter2hunter2hunter2hunter2Hunter2A-_/n/a/b/b/o/c",
        "url: https://me:hunter2@example.com/",
        r#"{"tokenless": false, "password": "hunter2"}"#,
        "password: false hunter2",
    ];
    let shown = lines.map(masked);
    let leaks: Vec<_> = shown
        .iter()
        .filter(|text| text.contains("hunter"))
        .collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert!(
        shown.iter().all(|text| text.contains("<masked>")),
        "{shown:#?}"
    );
}

#[test]
fn what_is_no_secret_is_shown() {
    for line in [
        "lock_passwd: false",
        "automountServiceAccountToken: false",
        "PasswordAuthentication=no",
        r#"  "auth": true,"#,
        "mkdir -p /var/lib/app",
        "url: https://github.com/k3s-io/k3s/releases/download/v1.36.2%2Bk3s1/k3s-airgap-images-amd64.tar.zst",
        "server: https://@NODE_IP@:6443",
    ] {
        assert_eq!(masked(line), format!("{line}\n"));
    }
    assert_has(&masked("chpasswd <<END\na:b\nEND\nreboot"), &["reboot"]);
}

#[test]
fn an_installers_answers_are_shown_with_the_files_that_they_install() {
    for (distro, answer) in [
        ("rocky10", "clearpart"),
        ("debian12", "partman-auto/method"),
        ("ubuntu2404", "late-commands"),
        ("leap15", "<pre-scripts"),
    ] {
        let project = Project::new(&format!(
            "distro: {distro}\nprovider: metal\nproxy: {{url: 'http://me:hunter2@proxy:3128'}}
nodes: [{{name: s, role: server, ip: 10.0.0.10, install_disk: /dev/sda}}]"
        ));
        project.ok("iso --installer -o answers.iso");
        let shown = project.ok("inspect answers.iso");
        assert_has(
            &shown,
            &[
                answer,
                "/dev/sda",
                "flannel-backend: none",
                "token: <masked>",
            ],
        );
        assert!(!shown.contains("hunter2"), "{shown}");
        let seed_start = BASE64_STANDARD.encode("#cloud-config\n");
        assert!(
            !shown.contains(&seed_start[..16]),
            "{distro} shows its seed"
        );
    }
}

#[test]
fn a_small_file_that_expands_beyond_the_limit_is_refused() {
    let content = BASE64_STANDARD.encode(gzip(&vec![b'a'; 9 << 20]));
    let file = format!("- {{path: /a, encoding: gz+b64, content: {content}}}\n");
    let project = Project::empty();
    project.write(
        "files",
        format!("#cloud-config\nwrite_files:\n{}", file.repeat(4)),
    );
    let aliases = format!("a: &a [{}]\nb: [{}]", "x,".repeat(1000), "*a,".repeat(1000));
    project.write("values", format!("#cloud-config\n{aliases}"));
    for name in ["files", "values"] {
        assert_has(
            &project.refused(&format!("inspect --list {name}")),
            &["32 MiB"],
        );
    }
}
