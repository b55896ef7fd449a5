//! Real pods: what other scenarios ask of them, and the settings that only a kubelet and containerd
//! can judge.

use cozybake_lab::{ContainerImage, Lab, quote};
use serde_json::{Value, json};

pub const PORT: u16 = 8080;

/// A user's manifest. Each pod logs the name of its node, and serves it.
pub fn web_on_every_node() -> String {
    let script = format!(
        "echo $NODE >/tmp/index.html; echo serving on $NODE; exec httpd -f -p {PORT} -h /tmp"
    );
    let container = json!({
        "name": "web",
        "image": ContainerImage::Busybox.reference(),
        "args": ["sh", "-c", script],
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
    });
    let pod =
        json!({"tolerations": [{"key": "batch", "operator": "Exists"}], "containers": [container]});
    let labels = json!({"app": "web"});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "web"}, "spec": spec})
        .to_string()
}

/// One of [`web_on_every_node`], reached with the project's kubeconfig.
pub struct Pod<'a> {
    lab: &'a Lab,
    pub name: String,
    pub address: String,
    pub node: String,
    pub node_address: String,
}

impl<'a> Pod<'a> {
    #[track_caller]
    pub fn wait_on(lab: &'a Lab, node: &str) -> Self {
        let running =
            format!("-l app=web --field-selector spec.nodeName={node},status.phase=Running");
        let found = lab.wait_until(&format!(
            "kubectl get pods {running} -o json | jq -e '.items[0]'"
        ));
        let pod: Value = serde_json::from_str(&found).unwrap();
        let [name, address, node_address] = ["/metadata/name", "/status/podIP", "/status/hostIP"]
            .map(|pointer| pod.pointer(pointer).and_then(Value::as_str).unwrap().into());
        Self {
            lab,
            name,
            address,
            node: node.into(),
            node_address,
        }
    }

    /// Repeats a script through `kubectl exec` until it succeeds, and returns what it then printed.
    #[track_caller]
    pub fn wait_until(&self, script: &str) -> String {
        self.lab.wait_until(&format!(
            "kubectl exec {} -- sh -c {}",
            self.name,
            quote(script)
        ))
    }

    #[track_caller]
    pub fn wait_answer_from(&self, other: &Pod) {
        assert_eq!(
            self.wait_until(&format!("timeout 5 wget -qO- {}:{PORT}", other.address)),
            other.node
        );
    }
}

#[test]
fn a_hardened_and_tuned_node_gives_a_guaranteed_pod_a_cpu_of_its_own() {
    let lab = Lab::new();
    let limits = json!({"limits": {"cpu": "1", "memory": "32Mi"}});
    let image = ContainerImage::Busybox.reference();
    let container =
        json!({"name": "alone", "image": image, "args": ["sleep", "1d"], "resources": limits});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "alone"}, "spec": {"containers": [container]}});
    lab.write("alone.yaml", pod.to_string());
    lab.write("web.yaml", web_on_every_node());
    lab.cluster(
        "distro: debian12
nodes: [{name: s1, role: server, ip: 10.0.0.10}]
hardening: cis
tuning:
  static_cpu_manager: true
  reserved_cpus: '0'
  reserved_memory: 256Mi
  topology_policy: single-numa-node
  shutdown_grace: 45
manifests: [alone.yaml, web.yaml]",
    );
    lab.sh("cozybake kubeconfig -o kubeconfig");
    let server = lab.machine("s1").ip("10.0.0.10").start();
    server.wait_done();

    // One number, where a shared pool would be a list or a range, or hold the reserved CPU.
    let own =
        lab.wait_until("kubectl exec alone -- grep Cpus_allowed_list /proc/1/status | cut -f 2");
    assert!(own.parse::<u32>().is_ok_and(|cpu| cpu != 0), "{own}");
    assert_eq!(
        lab.sh("kubectl get pod alone -o jsonpath={.status.qosClass}"),
        "Guaranteed"
    );
    let other = Pod::wait_on(&lab, "s1");
    other.wait_until(&format!("taskset -c 0 true && ! taskset -c {own} true"));

    let settings = ".kubeletconfig | [.protectKernelDefaults, .streamingConnectionIdleTimeout, .topologyManagerPolicy,
        .systemReserved.memory, .shutdownGracePeriod, .shutdownGracePeriodCriticalPods, .maxPods]";
    assert_eq!(
        lab.sh(&format!(
            "kubectl get --raw /api/v1/nodes/s1/proxy/configz | jq -c '{settings}'"
        )),
        r#"[true,"5m0s","single-numa-node","256Mi","45s","15s",220]"#
    );
    server.wait_until("systemd-inhibit --list | grep 'kubelet.*shutdown'");
    let handshake = |cipher| {
        lab.try_sh(&format!(
            "openssl s_client -connect 10.0.0.10:10250 -tls1_2 -cipher {cipher} </dev/null"
        ))
        .ok()
    };
    assert!(handshake("ECDHE+AESGCM") && !handshake("ECDHE+SHA1"));
}

#[test]
fn a_mirror_takes_the_login_and_without_fallback_is_the_only_source() {
    let lab = Lab::new();
    let mirror = lab.private_registry(&[ContainerImage::Pause], "site", r#"a "quoted" pass\word"#);
    lab.cluster(&format!(
        "distro: debian12
nodes: [{{name: s1, role: server, ip: 10.0.0.10}}]
cozystack: {{create_package: false}}
registries: {{mirrors: {{docker.io: ['{}']}}, auth: {{'{}': {{username: site}}}}, fallback: false}}",
        mirror.url(),
        mirror.address()
    ));
    // From a file, as the search for secrets also reads the scenario's own command lines.
    lab.write(
        "password",
        format!(
            r#"registry_passwords: {{'{}': 'a "quoted" pass\word'}}"#,
            mirror.address()
        ),
    );
    lab.sh("cat password >>cozybake.secrets.yaml; cozybake kubeconfig -o kubeconfig");
    assert_eq!(
        lab.sh(&format!(
            "curl -so /dev/null -w '%{{http_code}}' {}/v2/",
            mirror.url()
        )),
        "401"
    );
    lab.machine("s1").ip("10.0.0.10").start().wait_done();
    lab.sh("grep -q 'GET /v2/rancher/mirrored-pause/blobs/.* 200 ' registry-5010.log");

    // docker.io has this image, and its mirror does not.
    let anywhere = r#"{"spec": {"hostNetwork": true, "nodeName": "s1"}}"#;
    lab.sh(&format!(
        "kubectl run absent --image {} --overrides '{anywhere}' true",
        ContainerImage::Busybox.reference()
    ));
    lab.wait_until(
        "kubectl get pod absent -o 'jsonpath={..waiting.message}' | grep 'busybox:lab: not found'",
    );
    lab.sh("grep -q /v2/cozystack/standin registry-5000.log; ! grep -E 'busybox|pause' registry-5000.log");
}
