//! What an inventory's variables become, and what is listed as left behind.

use crate::common::{Project, assert_has};
use cozybake::for_tests::Document;
use serde_json::{Value, json};

const HOSTS: &str = "[server]\n10.0.0.10 ansible_host=203.0.113.10\n[agent]\n10.0.0.[20:21]\n";

/// The project, its cluster file, which must pass `check`, and the messages.
#[track_caller]
fn import(hosts: &str, vars: &str) -> (Project, Value, String) {
    let project = Project::empty();
    project
        .write("site/hosts", hosts)
        .write("site/group_vars/all.yml", vars);
    project.write(
        "site/extra.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: extra}}",
    );
    let output = project.run("import site/hosts --distro ubuntu2404 --provider oci");
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    project.ok("check");
    let file = Document::read(&project.path("cozybake.yaml"))
        .unwrap()
        .decode()
        .unwrap();
    (project, file, said)
}

#[test]
fn cozystacks_variables_are_carried_and_defaults_stay_unsaid() {
    let (_, file, said) = import(
        HOSTS,
        "{cluster_context: prod, k3s_version: v1.30.4+k3s1, cozystack_chart_version: 1.3.2, api_endpoint: 10.0.0.10,
          cozystack_api_server_port: '6443', cozystack_root_host: cozy.example.com, cozystack_external_ips: [10.0.0.10],
          cozystack_tenant_root_ingress: 'yes', cozystack_pod_cidr: 10.43.0.0/16, cozystack_svc_cidr: 10.42.0.0/16,
          cozystack_enable_zfs: no, cozystack_flush_iptables: true, cozystack_release_namespace: cozy-system,
          cozystack_k3s_extra_args: '--tls-san=203.0.113.10,api.example.com', extra_manifests: [extra.yaml],
          cozystack_helm_binary: /opt/helm, ansible_user: ubuntu, token: hunter2hunter2}",
    );
    assert_eq!(
        (&file["name"], &file["k3s"]),
        (&json!("prod"), &json!({"version": "v1.30.4+k3s1"}))
    );
    assert_eq!(
        file["cozystack"],
        json!({"version": "1.3.2", "root_host": "cozy.example.com", "external_ips": ["10.0.0.10"], "ingress": true})
    );
    assert_eq!(
        file["network"],
        json!({"pod_cidr": "10.43.0.0/16", "service_cidr": "10.42.0.0/16"})
    );
    assert_eq!(file["host"], json!({"zfs": false, "firewall": "open"}));
    assert_eq!(
        (&file["api"], &file["manifests"]),
        (
            &json!({"tls_sans": ["api.example.com"]}),
            &json!(["site/extra.yaml"])
        )
    );
    assert_has(&said, &["cozystack_helm_binary", "ansible_user", "token\n"]);
    assert!(!said.contains("hunter2"));
}

#[test]
fn k3s_flags_reach_the_nodes_that_had_them() {
    let (project, file, said) = import(
        &format!(
            "{HOSTS}10.0.0.21 extra_agent_args=\"{{{{ common }}}} --node-taint gpu=yes:NoSchedule --node-name gpu --debug\"\n"
        ),
        r#"
common: --kubelet-arg max-pods=150 --kubelet-arg '--eviction-hard=memory.available<1Gi' --node-ip={{ inventory_hostname }}
extra_server_args: >-
  server {{ common }} --disable traefik,coredns --flannel-backend=none --disable-kube-proxy --cluster-init
  --write-kubeconfig-mode 0640 --flannel-iface eth1 --data-dir /srv --etcd-s3-secret-key hunter2 --log {{ ansible_env.HOME }}/log
extra_agent_args: "{{ common }} --node-label tier=batch"
server_config_yaml: |
  cluster-cidr: 10.50.0.0/16
  etcd-snapshot-retention: 9
  resolv-conf: {{ lookup('env', 'RESOLV') }}
"#,
    );
    let eviction = json!(["eviction-hard=memory.available<1Gi"]);
    let servers = json!({"etcd-snapshot-retention": 9, "kubelet-arg": eviction, "disable": ["coredns"], "write-kubeconfig-mode": "0640"});
    assert_eq!(file["k3s"]["server_config"], servers);
    assert_eq!(
        file["k3s"]["agent_config"],
        json!({"kubelet-arg": eviction})
    );
    assert_eq!(
        project.node("server-1").k3s()["cluster-cidr"],
        "10.50.0.0/16"
    );
    let (plain, gpu) = (project.node("agent-1").k3s(), project.node("gpu").k3s());
    assert_eq!(
        (
            &plain["node-label"][0],
            &plain["debug"],
            &plain["kubelet-arg"][0]
        ),
        (&json!("tier=batch"), &Value::Null, &json!("max-pods=150"))
    );
    assert_eq!(
        (&gpu["node-taint"], &gpu["debug"]),
        (&json!(["gpu=yes:NoSchedule"]), &json!(true))
    );
    assert_has(
        &said,
        &[
            "(flannel-iface)",
            "(data-dir)\n    cozybake owns",
            "(etcd-s3-secret-key)",
            "(log)",
            "(resolv-conf)",
        ],
    );
    assert!(
        !said.contains("hunter2") && !said.contains("node-ip"),
        "{said}"
    );
}

#[test]
fn passwords_go_to_the_secrets_file() {
    let k3s_ansible = r#"
extra_service_envs: ['HTTP_PROXY=http://me:p%40ss-1@proxy.lan:3128', 'NO_PROXY=.lan, 192.168.0.0/16', 'GOGC=50']
registries_config_yaml: |
  mirrors: {docker.io: {endpoint: ["https://cache.lan:5000"]}}
  configs: {"cache.lan:5000": {auth: {username: pull, password: "pull-2"}, tls: {insecure_skip_verify: true}}}
"#;
    let kubespray = "{http_proxy: 'http://me:p%40ss-1@proxy.lan:3128', https_proxy: '{{ http_proxy }}', no_proxy: .lan,
        additional_no_proxy: 192.168.0.0/16,
        containerd_registries_mirrors: [{prefix: docker.io, mirrors: [{host: 'https://cache.lan:5000', skip_verify: true}]}],
        containerd_registry_auth: [{registry: 'cache.lan:5000', username: pull, password: pull-2}]}";
    for vars in [k3s_ansible, kubespray] {
        let (project, file, said) = import(HOSTS, vars);
        assert_eq!(
            file["proxy"],
            json!({"url": "http://proxy.lan:3128", "username": "me", "no_proxy": [".lan", "192.168.0.0/16"]})
        );
        assert_eq!(
            file["registries"],
            json!({"mirrors": {"docker.io": ["https://cache.lan:5000"]}, "auth": {"cache.lan:5000": {"username": "pull"}}})
        );
        assert_has(
            &project.node("agent-1").everything(),
            &["me:p%40ss%2D1@proxy.lan:3128", "pull-2"],
        );
        assert_has(&said, &["always verified"]);
        assert!(!said.contains("ss-1") && !said.contains("pull-2"));
    }
}

#[test]
fn balancers_of_other_installers_are_carried() {
    let (_, file, _) = import(
        HOSTS,
        "{apiserver_endpoint: 10.0.0.5, metal_lb_ip_range: 10.0.0.80-10.0.0.90, metal_lb_mode: bgp, metal_lb_bgp_my_asn: '64513',
          metal_lb_bgp_peer_asn: 64512, metal_lb_bgp_peer_address: 10.0.0.1, loadbalancer_apiserver: {address: 10.0.0.6, port: 8383},
          ntp_enabled: true, ntp_servers: [time.lan iburst], additional_sysctl: [{name: vm.swappiness, value: 1}]}",
    );
    assert_eq!(
        file["api"],
        json!({"vip": "10.0.0.5", "endpoint": "10.0.0.6:8383"})
    );
    let bgp = json!({"asn": 64513, "peers": [{"address": "10.0.0.1", "asn": 64512}]});
    assert_eq!(
        file["load_balancer"],
        json!({"addresses": ["10.0.0.80-10.0.0.90"], "bgp": bgp})
    );
    assert_eq!(
        file["host"],
        json!({"ntp_servers": ["time.lan"], "sysctls": {"vm.swappiness": 1}})
    );
}

#[test]
fn jinja_vault_values_and_placeholders_never_become_values() {
    let (plain, ..) = import(HOSTS, "");
    for value in [
        "'{{ facts.domain }}'",
        "'{{ a }}'",
        "'{% if x %}a{% endif %}'",
        "CHANGE_ME",
        "changeme!",
        "'<domain>'",
        "'{{ secret }}'",
    ] {
        let vars = format!(
            "secret: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132\na: '{{{{ b }}}}{{{{ b }}}}'\nb: '{{{{ a }}}}{{{{ a }}}}'\nv: {value}\n\
             cozystack_root_host: '{{{{ v }}}}'\nextra_server_args: '--log={{{{ v }}}}'\nhttp_proxy: 'http://me:{{{{ v }}}}@proxy.lan'\n\
             node_labels: {{a: {value}}}\nserver_config_yaml: 'log: \"{{{{ v }}}}\"'\n\
             containerd_registry_auth: [{{registry: ghcr.io, username: me, password: {value}}}]\n"
        );
        let (project, _, said) = import(HOSTS, &vars);
        assert_eq!(
            project.read("cozybake.yaml"),
            plain.read("cozybake.yaml"),
            "{value}"
        );
        assert!(!project.read("cozybake.secrets.yaml").contains("password"));
        assert_has(
            &said,
            &[
                "cozystack_root_host",
                "extra_server_args",
                "http_proxy",
                "node_labels",
                "server_config_yaml",
                "containerd_registry_auth",
            ],
        );
    }
}

#[test]
fn what_check_would_refuse_is_listed_with_its_reason() {
    let (_, file, said) = import(
        &format!("{HOSTS}10.0.0.21 cozystack_root_host=other.lan\n"),
        "{k3s_version: v1.21.0+k3s1, cozystack_external_ips: [not-an-ip, 10.0.0.10], cozystack_root_host: cozy.lan,
          node_labels: {node-role.kubernetes.io/worker: '', zone: a}, extra_manifests: [missing.yaml]}",
    );
    assert_eq!(
        (
            &file["cozystack"]["external_ips"],
            &file["cozystack"]["root_host"]
        ),
        (&json!(["10.0.0.10"]), &json!("cozy.lan"))
    );
    assert_eq!(file["nodes"][2]["labels"], json!({"zone": "a"}));
    assert_has(
        &said,
        &[
            "k3s_version\n    Kubernetes 1.21",
            "`not-an-ip`",
            "kubelet refuses",
            "missing.yaml",
            "cozystack_root_host of 10.0.0.21",
        ],
    );
}

#[test]
fn odd_shapes_and_credentials_inside_flags_are_listed() {
    let (project, file, said) = import(
        HOSTS,
        "{node_labels: [a=b], cozystack_flush_iptables: maybe, kubelet_custom_flags: '--eviction-hard=a.b<1Gi,c.d<10% --oom-score-adj -9',
          extra_server_args: '--etcd-s3-proxy http://u:hunter2@p:1 --kube-apiserver-arg oidc-client-secret=hunter2
            --kube-apiserver-arg token-auth-file=/etc/tokens'}",
    );
    assert_has(
        &said,
        &[
            "node_labels",
            "not a map",
            "neither true nor false",
            "etcd-s3-proxy",
            "credentials stay out",
        ],
    );
    assert!(!(project.read("cozybake.yaml") + &said).contains("hunter2"));
    assert_eq!(
        file["k3s"]["agent_config"]["kubelet-arg"],
        json!(["eviction-hard=a.b<1Gi,c.d<10%", "oom-score-adj=-9"])
    );
    assert_eq!(
        file["k3s"]["server_config"]["kube-apiserver-arg"],
        json!(["token-auth-file=/etc/tokens"])
    );
}

#[test]
fn plainly_named_variables_are_carried_or_pointed_to_their_setting() {
    let hosts = "[server]\na ip=10.0.0.10 mac=52:54:00:AA:00:01\n[agent]\nb mac=52:54:00:aa:00:02\nc mac=52:54:00:aa:00:02\nd mac=none\n";
    let (_, file, said) = import(
        hosts,
        "{cluster_cidr: 10.70.0.0/16, service_cidr: 10.71.0.0/16, ntp_servers: [time.lan], tls_san: api.lan,
          kube_vip_address: 10.0.0.9, upstream_dns_servers: [10.0.0.53], favourite_colour: red}",
    );
    assert_eq!(
        file["network"],
        json!({"pod_cidr": "10.70.0.0/16", "service_cidr": "10.71.0.0/16"})
    );
    assert_eq!(file["host"], json!({"ntp_servers": ["time.lan"]}));
    assert_eq!(file["api"], json!({"tls_sans": ["api.lan"]}));
    let macs = file["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| &node["mac"]);
    assert_eq!(
        json!(macs.collect::<Vec<_>>()),
        json!(["52:54:00:aa:00:01", null, null, null])
    );
    assert_has(
        &said,
        &[
            "mac of b, mac of c\n",
            "mac of d\n",
            "`kube_vip_enabled`",
            "`network.dns`",
            "favourite_colour\n    these are not read",
        ],
    );

    let (_, file, said) = import(HOSTS, "{ntp_enabled: false, ntp_servers: [time.lan]}");
    assert_eq!(file["host"], Value::Null);
    assert_has(&said, &["ntp_servers\n    `ntp_enabled`"]);
}
