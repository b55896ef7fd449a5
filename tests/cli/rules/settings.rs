//! URLs, passwords, and the keys that are passed on to k3s.

use super::{four_nodes, judge, project};
use crate::common::{SECRETS, assert_has};

#[test]
fn a_url_to_which_a_path_is_added_is_a_folders() {
    judge(
        four_nodes,
        "k3s: {url: 'https://files.example.com/k3s?sig=abc'} => error: no `?` or `#`
         helm: {url: 'https://files.example.com/helm#top'} => error: no `?` or `#`
         bundle: {url: 'https://files.example.com/b?x=1'} => error: no `?` or `#`
         registries: {mirrors: {docker.io: ['https://m.example.com/v2?ns=docker.io']}} => error: no `?` or `#`
         helm: {url: 'https://get.helm.sh/helm-v4.2.3-linux-amd64.tar.gz'} => warning: the URL of a file
         k3s: {url: 'https://files.example.com/v1.36.2%2Bk3s1/k3s'} => warning: adds the version
         k3s: {url: 'https://localhost:8000'} => warning: each node itself
         k3s: {url: 'http://files.example.com', version: v1.35.1+k3s1} => warning: nothing vouches
         k3s: {url: 'http://files.example.com/k3s'} => ok",
    );
}

#[test]
fn a_variable_that_was_never_expanded_is_no_password() {
    judge(
        four_nodes,
        "proxy: {url: 'http://p.example.com', username: u, password: '${PASS}'} => error: variable
         proxy: {url: 'http://u:${PASS}@p.example.com'} => error: variable
         proxy: {url: 'http://p.example.com', username: '${USER:-me}', password: a} => error: variable
         registries: {auth: {r.example.com: {username: u, password: '{{ vault_token }}'}}} => error: variable
         k3s: {server_config: {etcd-s3-secret-key: '${S3_KEY}'}} => error: variable
         registries: {auth: {r.example.com: {username: u, password: $CI_TOKEN}}} => warning: variable
         registries: {auth: {r.example.com: {username: u, password: ''}}} => warning: empty
         registries: {auth: {r.example.com: {username: 'robot$ci', password: '$ecret{1}'}}} => ok",
    );
    let logins = "proxy: {url: 'http://p.example.com', username: u}\nregistries: {auth: {r.example.com: {username: u}}}";
    let project = four_nodes(logins);
    project.write(
        "cozybake.secrets.yaml",
        format!(
            "{SECRETS}proxy_password: ${{ONE}}\nregistry_passwords: {{r.example.com: '${{TWO}}'}}\n"
        ),
    );
    let said = project.refused("check");
    assert_has(&said, &["`proxy_password`", "`registry_passwords`"]);
    assert!(!said.contains("ONE") && !said.contains("TWO"), "{said}");
}

#[test]
fn a_kubelet_that_protects_kernel_defaults_finds_them() {
    let sysctls = |settings: &str, node: &str| four_nodes(settings).node(node).env("EXTRA_SYSCTLS");
    let by_key = "k3s: {server_config: {protect-kernel-defaults: true}}";
    let needed = sysctls("hardening: cis", "server-1");
    assert_eq!(needed.len(), 4);
    assert_eq!(sysctls(by_key, "server-1"), needed);
    assert!(sysctls(by_key, "agent-1").is_empty());
    let by_argument =
        "  - {name: a, role: agent, k3s: {agent_config: {kubelet-arg: --protect-kernel-defaults}}}";
    assert_eq!(sysctls(by_argument, "a"), needed);

    let imported = crate::common::Project::empty();
    let inventory =
        "[server]\n10.0.0.7\n[server:vars]\nextra_server_args=--protect-kernel-defaults\n";
    imported.write("hosts", inventory);
    imported.ok("import hosts --distro debian13");
    assert_eq!(imported.node("server-1").env("EXTRA_SYSCTLS"), needed);

    judge(
        four_nodes,
        "hardening: cis; host: {sysctls: {vm.overcommit_memory: 2}} => error: the kubelet exits
         hardening: cis; host: {sysctls: {vm.overcommit_memory: 1}} => ok
         host: {sysctls: {vm.overcommit_memory: 2}} => ok
         host: {sysctls: {net.ipv4.ip_forward: 0}} => warning: pods",
    );
}

#[test]
fn keys_for_k3s_agree_with_the_cluster() {
    judge(
        four_nodes,
        "k3s: {server_config: {cluster-dns: 10.96.0.10}} => error: outside `service_cidr`
         k3s: {server_config: {cluster-dns: 10.43.0.53}} => ok
         k3s: {server_config: {bind-address: 10.0.0.10}} => error: not an address of `server-2`
         k3s: {server_config: {bind-address: 0.0.0.0}} => ok
         k3s: {server_config: {disable-scheduler: true}} => error: no server would run
         k3s: {server_config: {rootless: true}} => error: `rootless`
         k3s: {server_config: {service-node-port-range: 32767-30000}} => error: not a range of ports
         k3s: {server_config: {kube-controller-manager-arg: node-cidr-mask-size=16}} => error: room for 1 node
         k3s: {agent_config: {disable-apiserver-lb: true}} => error: balancer
         k3s: {agent_config: {private-registry: /etc/r.yaml}}; registries: {embedded: true} => error: `registries`
         k3s: {agent_config: {flannel-iface: eth1}} => warning: no effect
         k3s: {max_pods: 10} => warning: 40 pods",
    );
}

#[test]
fn what_may_fail_at_boot_is_said_before() {
    judge(
        |rest| project("flatcar", "metal", rest),
        "host: {zfs: true}; k3s: {url: 'https://files.example.com'} => warning: does not boot",
    );
    judge(
        |rest| project("debian13", "hetzner", rest),
        "host: {metadata_guard: false}; nodes: [{name: s, role: server}] => warning: any pod can read
         host: {metadata_guard: false}; payload: {url: 'https://files.example.com'} => ok",
    );
    judge(
        four_nodes,
        "registries: {fallback: false, mirrors: {ghcr.io: ['https://10.9.0.5']}} => ok
         cozystack: {root_host: 10.0.0.10} => warning: not a domain
         api: {endpoint: kubernetes.default.svc} => warning: only inside the cluster",
    );
}
