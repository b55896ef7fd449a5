//! Firewalls, judged by connections: from a peer, from an outsider, and to and from a pod.
//! Most scenarios stop before k3s and have a stand-in for the pod; the last has real ones.

use super::{AGENT_IP, agent, lab_with, wait_prepared};
use crate::pods::{self, Pod};
use cozybake_lab::{Guest, Image, LAB_IP, Lab, Machine};
use std::net::TcpListener;

const PEER: &str = LAB_IP;
const OUTSIDER: &str = "192.168.77.1";
const POD: &str = "10.42.0.2";
const KUBELET_PORT: u16 = 10250;

/// The shape of the rules on OCI's Ubuntu images, with a documentation range in place of the
/// link-local one.
pub const OCI_RULES: &str = "*filter
:InstanceServices - [0:0]
-A INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT
-A INPUT -i lo -j ACCEPT
-A INPUT -p tcp -m state --state NEW -m tcp --dport 22 -j ACCEPT
-A INPUT -j REJECT --reject-with icmp-host-prohibited
-A FORWARD -j REJECT --reject-with icmp-host-prohibited
-A OUTPUT -d 198.51.100.0/24 -j InstanceServices
-A InstanceServices -d 198.51.100.2/32 -p tcp -m owner --uid-owner 0 -m tcp --dport 3260 -j ACCEPT
-A InstanceServices -d 198.51.100.0/24 -p tcp -m tcp -j REJECT --reject-with tcp-reset
COMMIT
";

/// Starts listeners on the node, and a stand-in pod behind a veth.
/// Forwarding is set for the guest's own network namespace.
pub fn start_workloads(lab: &Lab, guest: &Guest) {
    lab.sh(&format!(
        "ip address replace {OUTSIDER}/32 dev br0; ip route replace {POD} via {AGENT_IP}"
    ));
    guest.sh(&format!(
        "unshare --mount-proc sh -c 'grep -qx 1 $0 || echo 1 >$0' /proc/sys/net/ipv4/ip_forward
        ip netns add pod
        ip link add pod0 up type veth peer name eth0 netns pod
        ip address add 10.42.0.1/24 dev pod0
        ip -n pod -batch - <<<$'link set eth0 up\\naddress add {POD}/24 dev eth0\\nroute add default via 10.42.0.1'
        listen() {{ systemd-run $1 systemd-socket-activate --accept ${{@:2}} /bin/true; }}
        listen --unit=lab-listeners -l0.0.0.0:{{80,443,6443,{KUBELET_PORT}}}
        listen -pNetworkNamespacePath=/run/netns/pod -l0.0.0.0:8080"
    ));
    guest.wait_until(&format!(
        "ss -Hltn | grep :{KUBELET_PORT}; ip netns exec pod ss -Hltn | grep :8080"
    ));
}

/// Succeeds if the connection is made, whatever comes after.
fn connect(from: &str, host: &str, port: u16) -> String {
    format!(
        "{{ curl -sv --max-time 4 --interface {from} http://{host}:{port} 2>&1 || :; }} | grep 'Connected to'"
    )
}

/// The same in a guest, which may be too slow for any one try.
fn connect_inside(host: &str, port: u16) -> String {
    format!("timeout 6 bash -c ': </dev/tcp/{host}/{port}'")
}

fn from_pod(host: &str, port: u16) -> String {
    format!(
        "nsenter --net=/run/netns/pod {}",
        connect_inside(host, port)
    )
}

fn reaches(lab: &Lab, from: &str, host: &str, port: u16) -> bool {
    lab.try_sh(&connect(from, host, port)).ok()
}

#[track_caller]
pub fn assert_metadata_is_guarded(lab: &Lab, guest: &Guest) {
    let listener = lab.inside(|| TcpListener::bind((LAB_IP, 80)).unwrap());
    // Other ports stay open to a pod, as DNS needs, and the guarded one to the node.
    guest.wait_until(&from_pod(LAB_IP, 8081));
    guest.wait_until(&connect_inside(LAB_IP, 80));
    assert!(
        !guest.try_sh(&from_pod(LAB_IP, 80)).ok(),
        "a pod reaches the guarded address"
    );
    drop(listener);
    // The real addresses are only ever read from the rules.
    guest.sh("iptables -t raw -S | grep -e '-d 169.254.0.0/16 -p tcp .*--dport 3260 -j DROP'");
    guest.sh("iptables -t raw -S | grep -e '-d 169.254.169.254/32 -p tcp .*--dport 80 -j DROP'");
}

/// The real range is only ever read from the rules. The same rule is tried on the lab's address.
#[track_caller]
fn assert_iscsi_is_guarded(lab: &Lab, guest: &Guest) {
    let _target = lab.inside(|| TcpListener::bind((LAB_IP, 3260)).unwrap());
    guest.wait_until(&from_pod(LAB_IP, 3260));
    let rule = guest.sh("iptables -t raw -S | grep -e '-d 169.254.0.0/16 .*--dport 3260 '");
    let rule = rule.replace("169.254.0.0/16", LAB_IP);
    guest.sh(&format!("iptables -t raw {rule}"));
    guest.wait_until(&connect_inside(LAB_IP, 3260));
    assert!(
        !guest.try_sh(&from_pod(LAB_IP, 3260)).ok(),
        "a pod reaches the iSCSI target"
    );
}

#[track_caller]
pub fn assert_only_the_cluster_is_admitted(lab: &Lab, guest: &Guest) {
    lab.wait_until(&connect(PEER, AGENT_IP, KUBELET_PORT));
    for port in [80, 443, 6443] {
        lab.wait_until(&connect(OUTSIDER, AGENT_IP, port));
    }
    assert!(
        !reaches(lab, OUTSIDER, AGENT_IP, KUBELET_PORT),
        "an outsider reaches the kubelet"
    );
    // A request for the ingress is forwarded to its pod, from anywhere.
    for from in [PEER, OUTSIDER] {
        lab.wait_until(&connect(from, POD, 8080));
    }
    guest.wait_until(&from_pod(AGENT_IP, KUBELET_PORT));
    assert_metadata_is_guarded(lab, guest);
}

/// On the first boot, after `reload`, and on the next boot, when no rule may have been added twice.
/// Connections are retried, so it is the lists that show a rule which comes after "done".
#[track_caller]
fn assert_holds(lab: &Lab, guest: &Guest, reload: &str, list: &str) {
    wait_prepared(guest);
    let rules = guest.sh(list);
    start_workloads(lab, guest);
    assert_eq!(guest.sh(&format!("({reload}) >&2; {list}")), rules);
    assert_only_the_cluster_is_admitted(lab, guest);
    guest.reboot();
    wait_prepared(guest);
    assert_eq!(guest.sh(list), rules);
    start_workloads(lab, guest);
    assert_only_the_cluster_is_admitted(lab, guest);
    assert_eq!(guest.sh(list), rules);
}

fn start_with_oci_rules(machine: Machine) -> Guest {
    machine
        .image(Image::debian12().with("iptables-persistent"))
        .file("/etc/iptables/rules.v4", OCI_RULES)
        .start()
}

fn start_with_ufw(machine: Machine) -> Guest {
    machine
        .image(Image::debian12().with("ufw"))
        .before("ufw logging off; ufw deny 10250; ufw --force enable")
        .start()
}

fn start_with_firewalld(machine: Machine) -> Guest {
    let guest = machine.image(Image::debian12().with("firewalld")).create();
    // Debian's own units for firewalld and cloud-init wait for each other, which leaves the guest
    // without a network.
    guest.offline_sh(
        "sed -i s/network-pre/network-online/ $ROOT/usr/lib/systemd/system/firewalld.service",
    );
    guest.power_on();
    guest
}

#[test]
fn oci_rules_admit_the_cluster_and_keep_their_output_chain() {
    let lab = lab_with("distro: debian12\nprovider: oci");
    let guest = start_with_oci_rules(agent(&lab));
    assert_holds(
        &lab,
        &guest,
        "netfilter-persistent reload; systemctl restart cozybake@host",
        "iptables -S; iptables -t raw -S",
    );
    let outgoing = |rules: &str| {
        rules
            .lines()
            .filter(|rule| rule.starts_with("-A OUTPUT") || rule.starts_with("-A Inst"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(outgoing(&guest.sh("iptables -S")), outgoing(OCI_RULES));
    assert_iscsi_is_guarded(&lab, &guest);
}

#[test]
fn ufw_admits_the_cluster() {
    let lab = lab_with("distro: debian12");
    let guest = start_with_ufw(agent(&lab));
    assert_holds(&lab, &guest, "ufw reload", "ufw status");
}

#[test]
fn firewalld_admits_the_cluster() {
    let lab = lab_with("distro: debian12");
    let guest = start_with_firewalld(agent(&lab));
    assert_holds(
        &lab,
        &guest,
        "firewall-cmd --reload",
        "firewall-cmd --list-all-zones; firewall-cmd --direct --get-all-rules",
    );
}

#[test]
fn open_admits_everyone_and_keep_nobody() {
    for (setting, admitted) in [("open", true), ("keep", false)] {
        let lab = lab_with(&format!("distro: debian12\nhost: {{firewall: {setting}}}"));
        let guest = start_with_oci_rules(agent(&lab));
        wait_prepared(&guest);
        start_workloads(&lab, &guest);
        assert_eq!(
            [PEER, OUTSIDER].map(|from| reaches(&lab, from, AGENT_IP, KUBELET_PORT)),
            [admitted; 2],
            "{setting}"
        );
        guest.sh(&format!(
            "iptables -t raw -C PREROUTING -d {LAB_IP} -p tcp --dport 80 -j DROP"
        ));
    }
}

#[test]
fn slow_real_pods_are_reached_through_each_firewall_and_kept_from_the_guarded_address() {
    let lab = Lab::new();
    lab.write("web.yaml", pods::web_on_every_node());
    lab.cluster(
        "distro: debian12\nprovider: oci\nmanifests: [web.yaml]
nodes:
  - {name: oci, role: server, ip: 10.0.0.10}
  - {name: ufw, role: agent, ip: 10.0.0.20}
  - {name: firewalld, role: agent, ip: 10.0.0.21}",
    );
    lab.sh(&format!(
        "cozybake kubeconfig -o kubeconfig; ip address add {OUTSIDER}/32 dev br0"
    ));
    let guests = [
        start_with_oci_rules(lab.machine("oci").ip("10.0.0.10")),
        start_with_ufw(lab.machine("ufw").ip("10.0.0.20")),
        start_with_firewalld(lab.machine("firewalld").ip("10.0.0.21")),
    ];
    guests.iter().for_each(Guest::wait_done);
    let pods = guests
        .each_ref()
        .map(|guest| Pod::wait_on(&lab, guest.name()));

    let _guarded = lab.inside(|| TcpListener::bind((LAB_IP, 80)).unwrap());
    for (guest, pod) in guests.iter().zip(&pods) {
        pods.iter().for_each(|other| other.wait_answer_from(pod));
        lab.sh(&format!(
            "ip route add {} via {}",
            pod.address, pod.node_address
        ));
        let from_outside = format!(
            "curl -f --max-time 4 --interface {OUTSIDER} {}:{}",
            pod.address,
            pods::PORT
        );
        assert_eq!(lab.wait_until(&from_outside), pod.node);
        assert!(
            !reaches(&lab, OUTSIDER, &pod.node_address, KUBELET_PORT),
            "{} admits everyone",
            pod.node
        );

        let dial = |port| format!("nc -w 4 {LAB_IP} {port} -e true 2>&1");
        pod.wait_until(&dial(8081));
        guest.wait_until(&connect_inside(LAB_IP, 80));
        assert_eq!(
            pod.wait_until(&format!("{} || true", dial(80))),
            "nc: timed out",
            "on {}",
            pod.node
        );
    }
}
