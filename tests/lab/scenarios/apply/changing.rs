//! A lone server whose cluster file, and whose admin, change it.

use std::fs;

use cozybake_lab::lab_file;

use super::{LONE_SERVER, Site, assert_has, assert_lacks, assert_nothing_to_apply, upgrading};
use crate::cluster::PACKAGE;

const POOL: &str = "-n cozy-metallb ipaddresspool cozystack";
const VALUES: &str = ".spec.components.platform.values";
const TENANT: &str = "-n tenant-root tenant root";
const BALANCER: &str = "load_balancer: {addresses: [10.0.0.200-10.0.0.210]}";

/// The user's manifests, in which the API server fills in and respells much.
fn own_objects(site: &Site, password: &str, variable: &str) {
    let objects = format!(
        "apiVersion: v1
kind: Secret
metadata: {{name: login}}
stringData: {{word: {password}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: app}}
spec:
  replicas: 0
  selector: {{matchLabels: {{app: app}}}}
  template:
    metadata: {{labels: {{app: app}}, creationTimestamp: null}}
    spec:
      hostNetwork: false
      volumes: [{{name: login, secret: {{secretName: login, defaultMode: 0440}}}}]
      containers:
        - name: app
          image: busybox
          ports: [{{containerPort: 80}}]
          resources: {{requests: {{cpu: 0.5, memory: 1024Mi}}}}
          env: [{{name: {variable}, value: x}}, {{name: DB_PASSWORD, value: {password}}}]
"
    );
    site.lab.write("own.yaml", objects);
}

/// `cozystack` and `more` are what differs from one step to the next.
fn write(site: &Site, cozystack: &str, more: &str) {
    site.cluster(&format!(
        "{LONE_SERVER}\nmanifests: [own.yaml]\ncozystack: {{version: 1.3.3, {cozystack}}}\n{more}"
    ));
}

fn adds_a_load_balancer(site: &Site) {
    // Under the name that the first server has in `managedFields`.
    site.lab.sh(&format!(
        r#"kubectl get {PACKAGE} -o json | jq '{VALUES}.publishing.host = "admin.example.com" | del(.status)' |
            kubectl apply --server-side --force-conflicts -f -"#
    ));
    write(site, "root_host: cozy.example.com, ingress: true", BALANCER);
    let shown = site.apply("--dry-run");
    assert_has(
        &shown,
        &[
            "create IPAddressPool/cozy-metallb/cozystack",
            "+ spec.ingress: true",
            "leave Package/cozystack.cozystack-platform: kubectl changed it",
            "admin.example.com",
        ],
    );
    assert_has(&site.apply_fails("", 2), &["--yes"]);
    let on_terminal = |answers: &str| {
        site.lab.try_sh(&format!(
            "printf '{answers}' | script --quiet --return --command 'cozybake apply' /dev/null"
        ))
    };
    assert_eq!(on_terminal("n\\n").code, 1);
    assert_eq!(site.get("-A ipaddresspools", ".items"), "[]");

    let asked = on_terminal("y\\nn\\n").success();
    assert_has(&asked, &["Apply this?", "Undo the edit of Package/"]);
    assert_eq!(
        site.get(POOL, ".spec.addresses[0]"),
        "10.0.0.200-10.0.0.210"
    );
    site.get("-n tenant-root helmrelease ingress", ".metadata.name");

    let versions = || {
        site.get(
            "-A packages,ipaddresspools,tenants,storageclasses,deployments",
            "..generation",
        )
    };
    let before = versions();
    assert_has(
        &site.apply("--yes"),
        &["Nothing to apply.", "leave Package/"],
    );
    assert_eq!(versions(), before);
    let host = format!("{VALUES}.publishing.host");
    assert_eq!(site.get(PACKAGE, &host), "admin.example.com");
}

fn undoes_only_the_edit_that_it_is_told_to(site: &Site) {
    site.lab.sh(&format!(
        r#"kubectl patch {POOL} --type merge -p '{{"spec": {{"addresses": ["10.0.0.220/32"], "autoAssign": false}}}}'
        kubectl patch {TENANT} --type merge -p '{{"spec": {{"ingress": false}}}}'
        kubectl -n cozy-metallb delete l2advertisement cozystack"#
    ));
    let said = site.apply("--yes");
    assert_has(
        &said,
        &[
            "Nothing to apply.",
            "leave IPAddressPool/cozy-metallb/cozystack: kubectl-patch changed it",
            "leave L2Advertisement/cozy-metallb/cozystack: it was deleted",
            "leave Tenant/tenant-root/root: it was changed",
        ],
    );
    let flag = |object: &str| {
        let mut flags = said
            .lines()
            .filter_map(|line| line.split_once("To undo that, add "));
        flags.find(|(_, flag)| flag.contains(object)).unwrap().1
    };
    site.apply(&format!("--yes {}", flag("IPAddressPool")));
    assert_eq!(
        site.get(POOL, ".spec"),
        r#"{"addresses":["10.0.0.200-10.0.0.210"],"autoAssign":false}"#
    );
    assert_eq!(site.get(TENANT, ".spec.ingress"), "false");
    assert_eq!(site.get("-A l2advertisements", ".items"), "[]");

    let rest = ["Tenant", "L2Advertisement", "Package"].map(flag).join(" ");
    site.apply(&format!("--yes {rest}"));
    assert_nothing_to_apply(&site.lab, "");
}

fn leaves_an_edit_that_is_made_while_it_asks(site: &Site) {
    let wider = BALANCER.replace("210", "215");
    write(site, "root_host: cozy.example.com, ingress: true", &wider);
    let edit = |addresses: &str| {
        format!(
            r#"kubectl patch {POOL} --type merge -p '{{"spec": {{"addresses": ["{addresses}"]}}}}'"#
        )
    };
    let said = site.lab.sh(&format!(
        "{{ timeout 600 sh -c 'until grep -qs Apply.this asked; do sleep 1; done'; {} >&2; echo y; }} |
            script --quiet --flush --return --command 'cozybake apply' asked",
        edit("10.0.0.230/32")
    ));
    assert_has(&said, &["cozystack, which has changed meanwhile"]);
    assert_eq!(site.get(POOL, ".spec.addresses[0]"), "10.0.0.230/32");
    site.lab.sh(&edit("10.0.0.200-10.0.0.210"));
}

fn removes_nothing_and_shows_no_secret(site: &Site) {
    let on = "root_host: cozy.example.com, ingress: true, enable_packages: [nfs-driver]";
    write(site, on, BALANCER);
    site.apply("--yes");

    own_objects(site, "second-word", "NEW");
    write(site, "bundles: {paas: false}", "");
    let said = site.apply("--yes");
    assert_has(
        &said,
        &[
            "changed Secret/login",
            "changed Deployment/app",
            "turning something off uninstalls it",
            "  IPAddressPool/cozy-metallb/cozystack\n",
            "  Tenant/tenant-root/root:spec.ingress\n",
            "values.bundles.enabledPackages\n",
            "values.publishing.host\n",
        ],
    );
    assert_lacks(
        &said,
        &[
            "leave Deployment",
            "first-word",
            "second-word",
            "Zmlyc3Q",
            "c2Vjb25k",
        ],
    );
    assert_eq!(site.get("secret login", ".data.word"), "c2Vjb25kLXdvcmQ=");
    let variables = site.get("deployment app", "..env[*].name");
    assert_has(&variables, &["OLD", "NEW", "DB_PASSWORD"]);
    assert_eq!(site.get(TENANT, ".spec.ingress"), "true");
    site.get(POOL, ".spec");
    let values = site.get(PACKAGE, VALUES);
    assert_has(&values, &["cozy.example.com", "cozystack.nfs-driver"]);
    assert_lacks(&values, &["paas"]);
    assert_has(
        &site.apply("--yes"),
        &["Nothing to apply.", "env[name=OLD]"],
    );
}

/// A kind may come after its object, and one bad object does not hold up the others.
fn applies_manifests_in_any_order(site: &Site) {
    let own = fs::read_to_string(site.lab.path("own.yaml")).unwrap();
    let bad = "apiVersion: v1\nkind: Secret\nmetadata: {name: bad}\ndata: {a: not base64}\n";
    let all = [&own, crate::site::WIDGET, bad, crate::site::WIDGET_CRD];
    site.lab.write("own.yaml", all.join("---\n"));
    let said = site.apply_fails("--yes --timeout 1m", 1);
    assert_has(&said, &["created Widget/one", "error: Secret/bad"]);
    assert_lacks(&said, &["not base64"]);
    site.lab.write("own.yaml", own);
    assert_has(&site.apply("--yes"), &["  Widget/one\n"]);
}

fn says_what_it_cannot_do(site: &Site) {
    let key = fs::read_to_string(lab_file("../fixtures/ed25519.pub")).unwrap();
    write(site, "", &format!("ssh_authorized_keys: [{}]", key.trim()));
    let said = site.apply("--dry-run");
    let node = said.lines().find(|line| line.starts_with("  s1 ")).unwrap();
    assert_eq!(node.split(';').next().unwrap(), "  s1  rebuild: SSH keys");

    write(
        site,
        "issuer: selfsigned",
        "network: {pod_cidr: 10.50.0.0/16}",
    );
    assert_has(
        &site.apply_fails("--yes", 1),
        &["`network.pod_cidr` can never change"],
    );
    assert_lacks(&site.get(PACKAGE, VALUES), &["10.50.", "selfsigned"]);
    write(site, "", "api: {port: 7443}");
    assert_has(
        &site.apply_fails("--yes --server 10.0.0.10:6443", 2),
        &["another port"],
    );

    // Nothing is at that address, as no server was built with it.
    write(site, "", "api: {endpoint: 10.0.0.99}");
    assert_has(&site.apply("--yes"), &["no server is known to answer"]);
    let operator = site.get("-n cozy-system deployment cozystack-operator", "..env");
    assert_lacks(&(site.get(PACKAGE, VALUES) + &operator), &["10.0.0.99"]);
}

fn refuses_another_cluster(site: &Site) {
    site.cluster(&LONE_SERVER.replace("s1", "other"));
    assert_has(&site.apply_fails("--yes", 2), &["another cluster"]);
    write(site, "", "");
    site.lab
        .sh("mv cozybake.secrets.yaml kept; cozybake secrets new");
    assert_has(&site.apply_fails("--yes", 1), &["another CA"]);
    site.lab.sh("mv kept cozybake.secrets.yaml");
}

/// The nodes of cozybake 0.1.0 have no such label.
fn works_with_nodes_that_say_nothing_of_themselves(site: &Site) {
    site.lab.sh("kubectl label node s1 cozybake/built-");
    assert_has(&site.apply("--yes"), &["s1  unknown"]);
    let grown = |address: &str| {
        site.cluster(&format!(
            "{LONE_SERVER}\n  - {{name: s2, role: server, ip: {address}}}
api: {{endpoint: 10.0.0.99}}\ncozystack: {{version: 1.3.3}}"
        ))
    };
    grown("10.0.7.11");
    assert_has(&site.apply_fails("--dry-run", 2), &["outside the ranges"]);
    site.lab
        .sh("kubectl label node s1 cozybake/trusts=10.0.0.0-21");
    site.apply("--dry-run");
    grown("10.0.0.11");
    // The admin's kubectl took over all of the Package, and did not change these.
    let said = site.apply("--dry-run");
    assert_has(&said, &["admit the server s2", "MASTER_NODES"]);
    assert_lacks(&said, &["--overwrite"]);
}

fn changes(site: &Site) {
    upgrading::publish_charts(site);
    own_objects(site, "first-word", "OLD");
    write(site, "root_host: cozy.example.com", "");
    site.start_first_server();
    let managers = site.get(&format!("{PACKAGE} --show-managed-fields"), "..manager");
    assert_has(&managers, &["kubectl"]);
    assert_nothing_to_apply(&site.lab, "");

    adds_a_load_balancer(site);
    undoes_only_the_edit_that_it_is_told_to(site);
    leaves_an_edit_that_is_made_while_it_asks(site);
    removes_nothing_and_shows_no_secret(site);
    applies_manifests_in_any_order(site);
    says_what_it_cannot_do(site);
    refuses_another_cluster(site);
    works_with_nodes_that_say_nothing_of_themselves(site);
    upgrading::upgrades_with_the_printed_commands(site);
}

#[test]
fn slow_under_k3s() {
    changes(&Site::k3s());
}

#[test]
fn slow_under_kubeadm() {
    changes(&Site::kubeadm());
}
