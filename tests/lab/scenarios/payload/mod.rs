//! Machines whose files do not fit user-data as text: they boot from gzip, or fetch a payload.

mod s3;

use crate::cluster::{wait_nodes, wait_saying};
use cozybake_lab::{Fault, LAB_IP, Lab, lab_file};
use std::fs;
use std::path::PathBuf;

const NODES: &str = "distro: debian12
network: {node_cidrs: [10.0.0.8/29]}
nodes:
  - {name: s1, role: server, ip: 10.0.0.10}
  - {name: gzipped, role: agent, ip: 10.0.0.11}
  - {name: proxied, role: agent, ip: 10.0.0.12}";

/// A node's file, from a cluster file with these settings.
fn main_file(lab: &Lab, node: &str, cluster: &str) -> Vec<u8> {
    lab.cluster(cluster);
    lab.sh(&format!(
        "cozybake render --all -o for-{node}; cat for-{node}/{node}/* >main-file"
    ));
    fs::read(lab.path("main-file")).unwrap()
}

/// The payload that a file from [`main_file`] names.
fn payload_of(lab: &Lab, node: &str, main_file: &[u8]) -> PathBuf {
    let payloads = fs::read_dir(lab.path(&format!("for-{node}/payload")))
        .unwrap()
        .flatten();
    let text = String::from_utf8_lossy(main_file);
    payloads
        .into_iter()
        .find(|entry| text.contains(entry.file_name().to_str().unwrap()))
        .unwrap()
        .path()
}

/// Adds a credential to those that the lab searches for when the scenario ends. Nothing can be
/// rendered afterwards.
pub fn search_for(lab: &Lab, label: &str, credential: &str) {
    let secrets = fs::read_to_string(lab.path("cozybake.secrets.yaml")).unwrap();
    lab.write(
        "cozybake.secrets.yaml",
        format!("{secrets}{label}: '{credential}'\n"),
    );
}

fn start_proxy(lab: &Lab) -> String {
    lab.write(
        "proxy.conf",
        format!("Port 3128\nListen {LAB_IP}\nBasicAuth site horse\nLogLevel Connect\n"),
    );
    lab.spawn("proxy", "exec tinyproxy -d -c proxy.conf");
    lab.wait_until(&format!("true </dev/tcp/{LAB_IP}/3128"));
    format!("proxy: {{url: 'http://{LAB_IP}:3128', username: site, password: horse}}")
}

/// Makes `ca.pem`, and `tls/public.crt` and `tls/private.key` for the lab's address and this name.
pub fn make_certificates(lab: &Lab, name: &str) {
    lab.sh(&format!(
        "mkdir tls; new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -subj /CN=site -keyout ca.key -out ca.pem
        $new -subj /CN=lab -CA ca.pem -CAkey ca.key -keyout tls/private.key -out tls/public.crt \
            -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{LAB_IP},DNS:{name}"
    ));
}

#[test]
fn slow_a_cluster_forms_from_payloads_through_trouble_and_from_gzip() {
    let lab = Lab::new();
    let payload = format!("payload: {{url: '{}/boot'}}", lab.mirror().url());
    lab.sh("head -c 1000000 /dev/urandom >large; head -c 4000 /dev/urandom >ballast");
    lab.write(
        "own.yaml",
        "#cloud-config\nruncmd: [touch /own-command-ran]\n",
    );
    let files = "host: {files: [{path: '/srv/a large file', source: large, mode: '0640'}, {path: /link, content: text}]}";
    let for_server = main_file(
        &lab,
        "s1",
        &format!("{NODES}\n{payload}\n{files}\ncloud_config: [own.yaml]"),
    );
    let for_proxied = main_file(
        &lab,
        "proxied",
        &format!("{NODES}\n{payload}\n{}", start_proxy(&lab)),
    );
    let gzip = main_file(
        &lab,
        "gzipped",
        &format!("{NODES}\nhost: {{files: [{{path: /ballast, source: ballast}}]}}"),
    );
    assert!(gzip.starts_with(b"\x1f\x8b"));
    let file = payload_of(&lab, "s1", &for_server);
    let name = file.file_name().unwrap().to_str().unwrap();
    search_for(&lab, "payload", name);

    lab.mirror().set(Fault::Down);
    let server = lab
        .machine("s1")
        .user_data(for_server)
        .before("ln -s /target /link")
        .ip("10.0.0.10")
        .start();
    wait_saying(
        &server,
        "payload",
        "retrying",
        "cannot download the payload: curl: (52)",
    );
    server.wait_console("cozybake: payload retrying: fetching the payload: cannot download");
    let as_user = server.sh("setpriv --reuid nobody cozybake-node status || echo \"exit $?\"");
    assert!(
        as_user.contains("payload  retrying") && as_user.ends_with("exit 1"),
        "{as_user}"
    );
    server.wait_until("test -e /own-command-ran");

    // Whole and well-formed, so that only the digest stands in its way.
    let wrong = lab.write(
        "wrong",
        fs::read_to_string(&file).unwrap() + "file 0644 /planted\n\n",
    );
    lab.publish(&format!("boot/{name}"), &wrong);
    lab.mirror().set(Fault::None);
    server.reboot();
    wait_saying(&server, "payload", "retrying", "wrong SHA-256");
    server.sh("test ! -e /planted; test ! -e /etc/rancher; test ! -e /etc/cozybake/node.env");

    lab.publish(&format!("boot/{name}"), &file);
    let proxied_file = payload_of(&lab, "proxied", &for_proxied);
    lab.publish(
        &format!("boot/{}", proxied_file.file_name().unwrap().display()),
        &proxied_file,
    );
    lab.sh("iptables -A INPUT -s 10.0.0.12 -p tcp --syn ! --dport 3128 -j REJECT");
    let proxied = lab
        .machine("proxied")
        .user_data(for_proxied)
        .ip("10.0.0.12")
        .start();
    let gzipped = lab
        .machine("gzipped")
        .user_data(gzip)
        .ip("10.0.0.11")
        .start();
    server.wait_done();
    gzipped.wait_done();
    proxied.wait_done();
    wait_nodes(&server, "gzipped 10.0.0.11 proxied 10.0.0.12 s1 10.0.0.10");
    assert_eq!(
        server.sh("sha256sum <'/srv/a large file'"),
        lab.sh("sha256sum <large")
    );
    assert_eq!(
        server.sh("stat -c %a '/srv/a large file' /etc/cozybake/node.env; cat /target"),
        "640\n600\ntext"
    );

    // With the payload deleted, cloud-init even writes its files again.
    fs::remove_file(&proxied_file).unwrap();
    let fetches = || {
        lab.mirror()
            .requests()
            .iter()
            .filter(|path| path.starts_with("/boot/"))
            .count()
    };
    let before = fetches();
    proxied
        .sh("rm /var/lib/cloud/instance/sem/config_{write_files,runcmd,scripts_user} /usr/local/bin/cozybake-loader");
    proxied.reboot();
    proxied.wait_done();
    proxied.wait_until("test -e /usr/local/bin/cozybake-loader -a -e /run/cloud-init/result.json");
    proxied.wait_until("systemctl show -P SubState cozybake@payload | grep -x exited");
    assert_eq!(fetches(), before);
    assert_eq!(proxied.status()["state"], "done");
}

#[test]
fn ignition_fetches_through_a_proxy_with_our_ca_and_refuses_wrong_bytes() {
    let lab = Lab::new();
    make_certificates(&lab, "files.test");
    let cluster = format!(
        "distro: flatcar
provider: metal
network: {{node_cidrs: [10.0.0.8/29]}}
nodes: [{{name: s1, role: server, ip: 10.0.0.10}}]
host: {{ca_certificates: [ca.pem]}}
{}",
        start_proxy(&lab)
    );
    lab.write("whole.ign", main_file(&lab, "s1", &cluster));
    let pointer = main_file(
        &lab,
        "s1",
        &format!("{cluster}\npayload: {{url: 'https://{LAB_IP}:8443/payload'}}"),
    );
    lab.write("pointer.ign", &pointer);
    let warnings = lab.sh("ignition-validate pointer.ign 2>&1");
    assert!(
        warnings
            .lines()
            .all(|line| line.contains("plaintext HTTP proxy")),
        "{warnings}"
    );
    lab.spawn(
        "web",
        "cd for-s1; exec openssl s_server -WWW -port 8443 -cert ../tls/public.crt -key ../tls/private.key",
    );
    lab.wait_until(&format!(
        "curl --silent --cacert ca.pem https://{LAB_IP}:8443/payload/index.html"
    ));

    let apply = |config: &str, root: &str| {
        lab.try_sh(&format!(
            "mkdir {root}; {} {config} $PWD/{root}",
            lab_file("scenarios/ignition/apply").display()
        ))
    };
    apply("whole.ign", "whole").success();
    apply("pointer.ign", "fetched").success();
    lab.sh("diff -r --no-dereference --exclude .ignition-result.json whole fetched");
    lab.sh(&format!("grep 'CONNECT {LAB_IP}:8443' proxy.log"));

    let file = payload_of(&lab, "s1", &pointer);
    fs::write(&file, fs::read_to_string(&file).unwrap() + "\n").unwrap();
    let refused = apply("pointer.ign", "refused");
    assert!(
        !refused.ok() && refused.stdout.contains("hash verification failed"),
        "{refused}"
    );
    assert!(!lab.path("refused/etc/cozybake").exists());
}
