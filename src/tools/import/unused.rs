//! Why a variable that nothing asked for is left behind.

/// Starts of names, each with what to do instead. The first that fits counts.
const REASONS: [(&str, &str); 18] = [
    ("ansible_", "these concern only Ansible's connection"),
    ("airgap_dir", "use `cozybake bundle`"),
    (
        "cluster_name",
        "this is Kubespray's DNS domain, and Cozystack has its own; `--name` names the cluster",
    ),
    (
        "cozystack_master_nodes",
        "this is always the servers' addresses",
    ),
    (
        "kubernetes_audit",
        "`hardening: cis` turns the audit log on",
    ),
    (
        "kube_version",
        "add `--engine kubeadm`, or choose a release with `k3s.version`",
    ),
    (
        "kube_vip_address",
        "`kube_vip_enabled` is not true; set `api.vip` if you want one",
    ),
    (
        "kube_vip_interface",
        "`kube_vip_enabled` is not true; set `api.vip` if you want one",
    ),
    ("kube_memory_reserved", "set `tuning.reserved_memory`"),
    ("system_memory_reserved", "set `tuning.reserved_memory`"),
    (
        "kubelet_cpu_manager_policy",
        "set `tuning.static_cpu_manager`",
    ),
    (
        "kubelet_shutdown_grace_period",
        "set `tuning.shutdown_grace`",
    ),
    (
        "metallb_config",
        "`metallb_enabled` is not true; set `load_balancer` if you want one",
    ),
    ("nameservers", "for static addresses, set `network.dns`"),
    (
        "upstream_dns_servers",
        "for static addresses, set `network.dns`",
    ),
    (
        "ntp_servers",
        "`ntp_enabled` is false; set `host.ntp_servers` if you want them",
    ),
    (
        "ssh_authorized_keys",
        "give keys with `--ssh-key`, or in `ssh_authorized_keys`",
    ),
    ("use_external_database", "the servers always run etcd"),
];

pub fn reason(variable: &str) -> &'static str {
    if matches!(variable, "token" | "k3s_token") {
        return "join tokens are made anew, in the secrets file";
    }
    match REASONS
        .iter()
        .find(|(start, _)| variable.starts_with(start))
    {
        Some((_, reason)) => reason,
        None => {
            "these are not read; docs/cluster-file.md lists the settings that you can add by hand"
        }
    }
}
