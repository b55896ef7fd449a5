//! Three servers and a bucket.

use super::{Engine, documented, kubectl, make_object, object, restoring_file, take_snapshot};
use crate::cluster::{THREE_SERVERS, wait_saying};
use crate::kubeadm::{SERVERS, load_balancer};
use crate::payload::{make_certificates, search_for};
use cozybake_lab::{Background, Guest, Kubeadm, LAB_IP, Lab};

/// As long as those of Ceph and R2, and so longer than a block of SHA-256.
const SECRET_KEY: &str = "a/secret+key-0123456789-0123456789-0123456789-0123456789-0123456";

fn start_minio(lab: &Lab, secret_key: &str) -> Background {
    lab.write("s3.env", format!(
        "export MINIO_ROOT_USER=dummy MINIO_ROOT_PASSWORD={secret_key} MINIO_SITE_REGION=lab-1 MINIO_BROWSER=off MINIO_UPDATE=off
        export AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY={secret_key}"
    ));
    lab.spawn(
        "minio",
        ". ./s3.env; exec minio server --address :9000 --certs-dir tls objects",
    )
}

#[track_caller]
fn aws(lab: &Lab, call: &str) -> String {
    lab.wait_until(&format!(
        ". ./s3.env; aws --region lab-1 --ca-bundle ca.pem --endpoint-url https://{LAB_IP}:9000 s3 {call}"
    ))
}

/// The keys of all objects, oldest first.
fn keys(lab: &Lab) -> Vec<String> {
    let listing = aws(lab, "ls --recursive s3://etcd | awk '{print $4}'");
    listing.lines().map(String::from).collect()
}

#[track_caller]
fn assert_one_cluster_has(lab: &Lab, engine: &Engine, servers: &[Guest; 3], kept: &str) {
    servers.iter().for_each(Guest::wait_done);
    assert_eq!(engine.voters(&servers[0]), "3");
    for (server, (name, ip)) in servers.iter().zip(SERVERS) {
        assert_eq!(object(lab, ip, "kept"), kept);
        let machine = server.sh("cat /etc/machine-id");
        let is_this_machine = format!("--for=jsonpath={{.status.nodeInfo.machineID}}={machine}");
        kubectl(lab, ip, &format!("wait node/{name} {is_this_machine}"));
    }
}

fn lose_all_servers_and_then_the_majority(lab: &Lab, engine: &Engine, settings: &str) {
    make_certificates(lab, "s3.test");
    let minio = start_minio(lab, SECRET_KEY);
    let cluster = |schedule: &str| {
        let s3 = format!("{{endpoint: '{LAB_IP}:9000', bucket: etcd, folder: a/b, region: lab-1}}");
        engine.cluster(lab, &format!(
            "cozystack: {{create_package: false}}\nhost: {{ca_certificates: [ca.pem]}}\nnodes:{THREE_SERVERS}
backup: {{s3: {s3}, schedule: '{schedule}', keep: 2}}\n{settings}"
        ));
    };
    cluster("* * * * *");
    lab.write(
        "keys",
        format!("backup_access_key: dummy\nbackup_secret_key: {SECRET_KEY}\n"),
    );
    lab.sh("cat keys >>cozybake.secrets.yaml; cozybake kubeconfig -o kubeconfig");
    let start = |index: usize| engine.machine(lab, SERVERS[index].0).ip(SERVERS[index].1);

    let servers = [0, 1, 2].map(|index| start(index).start());
    wait_saying(&servers[0], engine.stage(), "retrying", "404 NoSuchBucket");
    aws(lab, "mb s3://etcd");
    servers.iter().for_each(Guest::wait_done);
    let kept = make_object(lab, "kept");

    // Two more minutes, for which only the timers can account, and older ones make room.
    let after = lab.sh("date -u -d '2 minutes' +etcd-%Y%m%dT%H%MZ");
    let hash = servers[0].sh(". /etc/cozybake/node.env; echo $CA_HASH");
    let folder = format!("a/b/{hash}/");
    servers[0].wait_until(&format!("[[ ! $(date -u +etcd-%Y%m%dT%H%MZ) < {after} ]]"));
    servers[0].wait_for("two scheduled snapshots", || match &keys(lab)[..] {
        [older, newer] if older.starts_with(&folder) && *newer >= format!("{folder}{after}") => {
            Ok(())
        }
        keys => Err(format!("{keys:?}")),
    });

    minio.stop();
    let minio = start_minio(lab, "the-key-has-been-changed");
    servers[1].sh("systemctl restart --no-block cozybake@backup");
    wait_saying(
        &servers[1],
        "backup",
        "retrying",
        "403 SignatureDoesNotMatch",
    );
    assert_eq!(servers[1].try_sh("cozybake-node status").code, 1);
    minio.stop();
    let _minio = start_minio(lab, SECRET_KEY);
    take_snapshot(&servers[1]);
    servers[1].sh(&format!(
        "cd /root; cp /var/lib/cozybake/snapshot SNAPSHOT\n{}\ngrep -q in-the-clear etcd.db",
        documented("openssl enc")
    ));
    for server in &servers {
        server.sh("systemctl stop cozybake-backup.timer cozybake@backup");
    }
    make_object(lab, "too-late");
    servers.iter().for_each(Guest::power_cut);

    // A copy that was cut off has the latest name.
    let latest = keys(lab).pop().unwrap();
    aws(lab, &format!("cp s3://etcd/{latest} whole"));
    lab.sh("head -c-100 whole >cut");
    aws(
        lab,
        &format!("cp cut s3://etcd/{folder}etcd-29990101T0000Z"),
    );

    cluster("0 0 1 1 *");
    let [empty, s2, s3] = [0, 1, 2].map(|index| start(index).start());
    wait_saying(
        &empty,
        engine.stage(),
        "waiting",
        "has run before, and left etcd-",
    );
    empty.power_cut();
    let s1 = start(0).user_data(restoring_file(lab, "latest")).start();
    let servers = [s1, s2, s3];
    assert_one_cluster_has(lab, engine, &servers, &kept);
    let [s1, s2, s3] = &servers;
    assert_eq!(object(lab, "10.0.0.10", "too-late"), "");
    let notes = s1.status()["notes"].to_string();
    assert!(notes.contains("T0000Z in the bucket is damaged"), "{notes}");
    assert!(
        notes.contains(&latest.replace(&folder, "restored ")),
        "{notes}"
    );

    // One server survives. Beside it, the restoring file only joins.
    let newer = make_object(lab, "newer");
    assert_eq!(object(lab, "10.0.0.11", "newer"), newer);
    s1.power_cut();
    s3.power_cut();
    let reset = if engine.0.is_some() {
        "--force-new-cluster"
    } else {
        "--cluster-reset"
    };
    s2.sh(&documented(reset));
    assert_eq!(engine.voters(s2), "1");
    s1.rebuild();
    s3.rebuild();
    assert_one_cluster_has(lab, engine, &servers, &kept);
    assert_eq!(object(lab, "10.0.0.10", "newer"), newer);
    assert!(!s1.status()["notes"].to_string().contains("restored"));
    search_for(
        lab,
        "backup_key",
        &s1.sh(". /etc/cozybake/node.env; echo $BACKUP_KEY"),
    );
}

#[test]
fn slow_k3s_comes_back_from_the_bucket_and_from_a_survivor() {
    lose_all_servers_and_then_the_majority(&Lab::new(), &Engine(None), "");
}

#[test]
fn slow_kubeadm_comes_back_from_the_bucket_and_from_a_survivor() {
    let lab = Lab::new();
    let (_balancer, endpoint) = load_balancer(&lab, &SERVERS);
    let engine = Engine(Some(Kubeadm::start(&lab)));
    lose_all_servers_and_then_the_majority(
        &lab,
        &engine,
        &format!("api: {{endpoint: '{endpoint}'}}"),
    );
}
