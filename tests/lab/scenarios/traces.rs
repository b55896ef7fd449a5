//! A first server never founds over a trace of its cluster's earlier life. k3s is a stand-in,
//! around the real etcd.

use crate::cluster::{THREE_SERVERS, assert_one_cluster, cluster_id, wait_saying};
use crate::founding::{assert_holds_back, follow_remedy};
use cozybake_lab::{Guest, Hardware, Lab};

const LONE_SERVER: &str = "nodes: [{name: s1, role: server, ip: 10.0.0.10}]";

/// Connects and hangs up, then speaks HTTP, then TLS. On its own API port it has another CA.
const SCANNER: &str = "
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other -keyout key -out cacerts
    openssl s_server -WWW -accept 6443 -key key -cert cacerts &
    while sleep .5; do
        (: </dev/tcp/10.0.0.10/2380) || continue
        curl -m.2 http://10.0.0.10:2380 || :
        curl -m.2 https://10.0.0.10:2380 || :
    done";

#[test]
fn slow_a_lone_server_founds_under_a_port_scan_and_after_the_clusters_growth_only_joins() {
    let lab = Lab::new();
    let cluster = |settings: &str| {
        lab.cluster(&format!(
            "distro: debian12\ncozystack: {{create_package: false}}\n{settings}"
        ))
    };
    cluster(LONE_SERVER);
    let scanner = lab.spawn("scanner", SCANNER);
    let s1 = lab
        .machine("s1")
        .ip("10.0.0.10")
        .before("iptables -A INPUT -p tcp --dport 2380 -j DROP")
        .start();
    s1.wait_done();
    lab.sh("grep FILE:cacerts scanner.log");
    scanner.stop();
    let id = cluster_id(&s1);

    cluster(&format!("nodes:{THREE_SERVERS}"));
    let s2 = lab.machine("s2").ip("10.0.0.11").start();
    let s3 = lab.machine("s3").ip("10.0.0.12").start();
    [&s2, &s3].into_iter().for_each(Guest::wait_done);

    // Its file names no other server, but theirs call it.
    s1.rebuild();
    let refused = wait_saying(&s1, "k3s", "retrying", "duplicate node name");
    follow_remedy(&s2, &refused);
    s1.wait_done();
    assert_one_cluster(&[&s1, &s2, &s3]);

    // Nobody calls a member that has been removed, so only the endpoint tells.
    s1.power_cut();
    s2.wait_until("k3s kubectl delete node s1 --ignore-not-found");
    cluster(&format!("{LONE_SERVER}\napi: {{endpoint: 10.0.0.12}}"));
    let s1 = lab.machine("s1-again").node("s1").ip("10.0.0.10").start();
    s1.wait_done();
    assert_eq!(s1.sh("cat /var/lib/cozybake/seen"), "10.0.0.12:6443");
    assert_one_cluster(&[&s1, &s2, &s3]);
    assert_eq!(cluster_id(&s1), id);
}

/// Only the decision matters here, and the engine is slow under emulation.
const NO_ENGINE: &str = r"mkdir /run/systemd/system/k3s.service.d
    printf '[Service]\nExecStart=\nExecStart=sleep infinity\n' >/run/systemd/system/k3s.service.d/lab.conf
    systemctl daemon-reload";
const FOUNDS: &str = "grep K3S_CLUSTER_INIT /run/cozybake/k3s.env";

/// The value of `start_afresh` that the server asks for.
fn asked_for(server: &Guest) -> String {
    let stage = wait_saying(server, "k3s", "waiting", "left pools: s1=");
    let (_, rest) = stage["remedy"]
        .as_str()
        .and_then(|remedy| remedy.split_once("start_afresh: "))
        .unwrap();
    rest.split(' ').next().unwrap().into()
}

#[test]
fn slow_a_rebuilt_server_founds_over_its_pool_only_when_told_to_and_only_once() {
    let lab = Lab::new();
    lab.sh("truncate -s 512M data");
    let start = |more: &str| {
        lab.cluster(&format!(
            "distro: debian12
nodes: [{{name: s1, role: server, ip: 10.0.0.10, data_disks: [virtio-disk1], {more}}}]"
        ));
        let hardware = Hardware {
            disks: vec![lab.path("data")],
            ..Hardware::default()
        };
        let machine = lab.machine("s1").vm(hardware).ip("10.0.0.10");
        machine.before(NO_ENGINE).start()
    };
    let server = start("");
    server.wait_until(FOUNDS);
    let pool = server.sh("vgs --noheadings -o vg_name | xargs");
    server.sh(&format!(
        "lvcreate -V 8M -n tenant -T {pool}/thin; echo kept >/dev/{pool}/tenant; sync"
    ));

    server.rebuild();
    let name = asked_for(&server);
    assert_holds_back(&server, "this cluster has run before");
    server.wait_console(&format!("start_afresh: {name}"));
    server.sh(&format!("! {FOUNDS}"));
    // Restoring a snapshot takes etcd's port.
    server.sh("systemctl stop k3s");
    server.wait_until("test -z \"$(ss -Hlt sport = :2380)\"");
    server.power_cut();

    let server = start(&format!("start_afresh: {name}"));
    server.wait_until("systemctl show -P SubState k3s | grep -x start");
    server.sh(FOUNDS);
    assert_eq!(server.sh(&format!("head -c4 /dev/{pool}/tenant")), "kept");

    // The next loss, without the time of a boot: the machine forgets all but its file.
    server.sh("systemctl stop k3s cozybake@host cozybake-watch
        rm -r /var/lib/cozybake/pool-* /run/cozybake/host
        systemctl start --no-block k3s");
    assert_ne!(asked_for(&server), name);
}
