//! Late machines and power cuts under kubeadm.

use cozybake_lab::{Guest, Hardware, Kubeadm, Lab};

use super::{AGENT, SERVERS, assert_one_cluster_runs_pods, four_nodes};
use crate::cluster::wait_saying;
use crate::founding::empty_etcds_log;
use crate::pods::{self, Pod};

const ETCD_DATA: &str = "/var/lib/etcd/member/wal";

/// Cuts the power while kubeadm is at work, as soon as a path is there.
#[track_caller]
fn cut_power_at(guest: &Guest, path: &str) {
    // In one command, as kubeadm can finish between two of them.
    guest.wait_until(&format!(
        "for _ in {{1..5000}}; do test -e {path} && break; sleep .1; done
        test -e {path} && systemctl kill --signal STOP kubeadm"
    ));
    guest.sh("test ! -e /var/lib/cozybake/kubeadm-done");
    guest.power_cut();
}

/// A container loses nothing in a power cut, so this empties what a disk might not have held yet.
fn tear_files(guest: &Guest) {
    guest.offline_sh("find $ROOT/etc/kubernetes -type f -exec truncate -s0 {} +");
}

#[test]
fn slow_four_nodes_start_in_reverse_order_with_power_cuts_in_init_and_join() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    let _balancer = four_nodes(&lab, &kubeadm, AGENT, "");
    let [a1, s3, s2] = [("a1", "10.0.0.20"), SERVERS[2], SERVERS[1]].map(|(name, ip)| {
        let guest = kubeadm.machine(&lab, name).ip(ip).start();
        wait_saying(&guest, "kubeadm", "waiting", "looking for the cluster");
        guest
    });
    let s1 = kubeadm.machine(&lab, "s1").ip("10.0.0.10").start();

    cut_power_at(&s1, ETCD_DATA);
    tear_files(&s1);
    empty_etcds_log(&s1, ETCD_DATA);
    s1.power_on();
    // One as a learner with no data yet, one with data, and the agent with its request made.
    std::thread::scope(|scope| {
        for (guest, path) in [
            (&s2, "/var/lib/kubelet/config.yaml"),
            (&s3, ETCD_DATA),
            (&a1, "/etc/kubernetes/bootstrap-kubelet.conf"),
        ] {
            scope.spawn(move || {
                cut_power_at(guest, path);
                tear_files(guest);
                guest.power_on();
            });
        }
    });
    assert_one_cluster_runs_pods(&lab, &[s1, s2, s3, a1]);
}

#[test]
fn slow_a_virtual_machine_runs_a_pod_and_admits_an_agent_a_month_later() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    let no_leases = "{extraArgs: [{name: leader-elect, value: 'false'}]}";
    kubeadm.cluster(
        &lab,
        &format!(
            "distro: debian12\nprovider: metal
kubeadm: {{cluster_config: {{scheduler: {no_leases}, controllerManager: {no_leases}}}}}
nodes:\n  - {{name: s1, role: server, ip: 10.0.0.10}}\n{AGENT}"
        ),
    );
    lab.sh("cozybake kubeconfig -o kubeconfig");
    let hardware = Hardware {
        qemu_args: vec!["-smp".into(), "2".into()],
        ..Hardware::default()
    };
    let a_month_ago = lab.sh("date -d '31 days ago' +@%s");
    let units = format!(
        "cd /etc/systemd/system; ln -s /dev/null cozybake@platform.service
        mkdir -p kubeadm.service.d cozybake-watch.service.d
        printf '[Service]\\nCPUQuota=5%%\\n' >cozybake-watch.service.d/slow.conf
        printf '[Service]\\nExecStartPre=date -s {a_month_ago}\\n' >kubeadm.service.d/clock.conf"
    );
    let s1 = kubeadm
        .machine(&lab, "s1")
        .before(&units)
        .vm(hardware)
        .ip("10.0.0.10")
        .start();
    s1.wait_console("cozybake: kubeadm done");
    lab.write("web.json", pods::web_on_every_node());
    lab.wait_until("jq '.spec.template.spec.hostNetwork = true | .spec.template.spec.tolerations = [{operator: \"Exists\"}]' web.json | kubectl apply -f -");
    assert_eq!(
        lab.wait_until(&format!(
            "kubectl logs {} | grep .",
            Pod::wait_on(&lab, "s1").name
        )),
        "serving on s1"
    );
    s1.sh("grep -q '^0::/kubepods.slice/' /proc/$(pgrep -f ^httpd | head -n 1)/cgroup");

    // A token of the usual kind shows that the month has passed for the cluster.
    let usual = s1.wait_until("kubeadm token create | cut -d. -f1");
    s1.sh(&format!("date -s {}", lab.sh("date +@%s")));
    s1.sh("pkill -f ^kube-controller-manager");
    lab.wait_until(&format!(
        "(! kubectl -n kube-system get secret bootstrap-token-{usual}) 2>&1 | grep NotFound"
    ));
    kubeadm
        .machine(&lab, "a1")
        .ip("10.0.0.20")
        .start()
        .wait_done();
    lab.wait_until("kubectl get node a1");
}
