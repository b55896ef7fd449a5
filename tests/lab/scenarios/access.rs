//! Personal kubeconfigs, a machine's report, and replacing a leaked token.

use cozybake_lab::{Guest, Kubeadm, Lab};

const PASSWORD: &str = "c0rrect&horse/battery";
const SERVER: &str = "{name: s1, role: server, ip: 10.0.0.10}";

fn site(more: &str) -> String {
    format!(
        "distro: debian12
registries: {{auth: {{images.example.com: {{username: ada, password: '{PASSWORD}'}}}}}}
{more}"
    )
}

/// Runs the commands that cozybake prints.
fn assert_person_is_refused_granted_and_refused(lab: &Lab) {
    lab.sh("cozybake kubeconfig -o kubeconfig");
    for flags in [
        "--user ada@example.com",
        "--user grace --group ops --ttl 8h",
    ] {
        lab.sh(&format!(
            "rm -f own; cozybake kubeconfig {flags} -o own 2>said"
        ));
        let refused = "(! kubectl --kubeconfig own get pods -A) 2>&1 | grep Forbidden";
        lab.wait_until(refused);
        lab.sh("grep 'kubectl create' said | sh");
        lab.wait_until("kubectl --kubeconfig own auth can-i list pods -A");
        lab.wait_until("kubectl --kubeconfig own get pods -A");
        lab.wait_until("(! kubectl --kubeconfig own get secrets -A) 2>&1 | grep Forbidden");
        lab.sh("grep 'kubectl delete' said | sh");
        lab.wait_until(refused);
    }
    lab.sh("cozybake kubeconfig --ttl 1s -o expired; sleep 2");
    lab.wait_until("(! kubectl --kubeconfig expired get nodes) 2>&1 | grep -E 'logged in|expired'");
}

/// `call` writes a report. `tokens` prints the engine's, which a careless program then logs.
fn assert_report_tells_all_but_secrets(lab: &Lab, server: &Guest, call: &str, tokens: &str) {
    server.write("/root/password", PASSWORD);
    server.sh(&format!(
        "{{ ({tokens}) | sed 's/^/careless /'; cat /etc/cozybake/ca/*.key /root/password; }} >/run/cozybake/log/careless"
    ));
    let unpack =
        format!("archive=$({call}); test $(stat -c %a $archive) = 600; tar -xzOf $archive");
    let report = server.sh(&unpack);
    for part in [
        "careless ",
        "platform done",
        "Debian GNU/Linux 12",
        "cozybake: host done",
        "NODE_IP=10.0.0.10",
        "cozystack-operator",
        "images.example.com",
    ] {
        assert!(report.contains(part), "`{part}` is not in the report");
    }
    let mut secrets = lab.secrets(server);
    secrets.extend([PASSWORD.into(), "passed-on-secret".into()]);
    secrets.extend(server.sh(tokens).lines().map(String::from));
    let careless = server.sh("cat /run/cozybake/log/careless");
    assert!(
        secrets
            .iter()
            .filter(|secret| careless.contains(*secret))
            .count()
            >= 4
    );
    secrets.retain(|secret| report.contains(secret));
    assert_eq!(secrets, [].into());
}

#[test]
fn slow_under_the_k3s_stand_in_a_person_gets_access_and_a_report_holds_no_secret() {
    let lab = Lab::new();
    // This provider has no room for the report's script.
    lab.cluster(&site(&format!("provider: aws\nnodes: [{SERVER}]")));
    let server = lab.machine("s1").ip("10.0.0.10").start();
    server.wait_done();
    assert_person_is_refused_granted_and_refused(&lab);

    let without = server.try_sh("cozybake-node report");
    assert!(
        !without.ok() && without.stderr.contains("cozybake inspect"),
        "{without}"
    );
    server.write("/root/script", lab.sh("cozybake inspect --report-script"));
    server.write(
        "/etc/rancher/k3s/config.yaml.d/s3.yaml",
        "etcd-s3-secret-key: passed-on-secret\n",
    );
    let tokens = "sed -nE 's/^(agent-)?token: .*://p' /etc/rancher/k3s/config.yaml; cat /etc/rancher/node/password";
    assert_report_tells_all_but_secrets(&lab, &server, "cat /root/script | bash", tokens);
}

#[test]
fn slow_under_kubeadm_a_person_gets_access_a_report_holds_no_secret_and_a_token_is_replaced() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    let nodes = format!("nodes: [{SERVER}, {{name: a1, role: agent, ip: 10.0.0.20}}]");
    kubeadm.cluster(&lab, &site(&format!("provider: metal\n{nodes}")));
    let server = kubeadm.machine(&lab, "s1").ip("10.0.0.10").start();
    server.wait_done();
    assert_person_is_refused_granted_and_refused(&lab);

    let argument = "    - name: oidc-client-secret\n      value: passed-on-secret";
    server.sh(&format!("echo '{argument}' >>/etc/cozybake/kubeadm.yaml"));
    let tokens = r"grep -oP 'token: \K\S+' /etc/cozybake/kubeadm.yaml";
    assert_report_tells_all_but_secrets(&lab, &server, "cozybake-node report", tokens);

    // The steps of docs/access.md.
    let can_join = "kubectl --kubeconfig /dev/null --server https://10.0.0.10:6443 \
        --certificate-authority /etc/kubernetes/pki/ca.crt auth can-i create csr --token";
    let with_leaked = format!("{can_join} $({tokens})");
    server.wait_until(&with_leaked);
    lab.sh(
        "sed -i 's/^agent_token: .*/agent_token: aNewTokenOfTwentyLetters/' cozybake.secrets.yaml",
    );
    let token = lab.sh("cozybake iso --node a1 | grep -aom1 'token: [a-z0-9.]*' | cut -c8-");
    server.write("/root/token", token);
    server.sh("unset KUBECONFIG
        kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system delete secrets \
            --field-selector type=bootstrap.kubernetes.io/token
        kubeadm token create $(cat /root/token) --ttl 0 --groups system:bootstrappers:cozybake");
    server.wait_until(&format!("(! {with_leaked}) 2>&1 | grep Unauthorized"));
    kubeadm
        .machine(&lab, "a1")
        .ip("10.0.0.20")
        .start()
        .wait_done();
}
