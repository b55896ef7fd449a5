//! Where the other engines' parts decide something. The lab runs kubeadm itself.

use crate::node::on_node;
use crate::programs::{KUBEADM, RKE2};

#[test]
fn rke2_does_not_start_without_a_decision_or_data() {
    on_node(&format!("distro: rocky9{RKE2}"), "server-1", |node| {
        let may_start = || node.call(&["rke2-decided"]).0 == 0;
        node.write("/run/cozybake/rke2.env", "");
        assert!(!may_start());
        node.write(
            "/run/cozybake/rke2.env",
            "RKE2_URL=https://10.0.0.11:9345\n",
        );
        assert!(may_start());

        node.write("/run/cozybake/rke2.env", "");
        node.write("/var/lib/rancher/rke2/server/db/etcd/member/wal/0", "");
        assert!(may_start());
        // RKE2 would throw this data away, and found.
        node.write("/var/lib/rancher/rke2/server/db/etcd/tombstone", "");
        assert!(!may_start());
    });
}

#[test]
fn a_kubeadm_server_that_lost_its_data_does_not_start_its_old_etcd() {
    on_node(&format!("distro: debian12{KUBEADM}"), "server-1", |node| {
        node.write("/var/lib/cozybake/kubeadm-done", "");
        node.write("/run/cozybake/kubeadm.decision", "");
        let (code, said) = node.call(&["kubeadm-run"]);
        assert!(code == 1 && said.contains("no decision"), "{said}");
        assert_eq!(
            node.calls(&["systemctl start kubelet", "kubeadm init"]),
            [""; 0]
        );
    });
}
