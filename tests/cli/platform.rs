//! Storage, load balancer, services and manifests: what the first server is told to apply.

use crate::common::{Machine, Project, assert_has};
use serde_json::{Value, json};

const FOLDER: &str = "/etc/cozybake/platform/";

/// Three servers, the first `holders` of them with a data disk.
fn cluster(holders: usize, more: &str) -> Project {
    let server = |index| {
        let disks = if index < holders { "[/dev/sdb]" } else { "[]" };
        format!("  - {{name: s{index}, role: server, ip: 10.0.0.1{index}, data_disks: {disks}}}\n")
    };
    Project::new(&format!(
        "distro: rocky10\nprovider: metal\nnodes:\n{}{more}",
        (0..3).map(server).collect::<String>()
    ))
}

fn storage(machine: &Machine) -> Vec<Value> {
    machine.objects(&format!("{FOLDER}30-storage.yaml"))
}

#[test]
fn replicas_are_capped_by_the_nodes_that_have_storage() {
    let replicas = |project: Project| {
        storage(&project.node("s0"))[2]["parameters"]["linstor.csi.linbit.com/autoPlace"].clone()
    };
    assert_eq!(
        [1, 2, 3].map(|holders| replicas(cluster(holders, ""))),
        ["1", "2", "3"]
    );
    let agent = "  - {name: a, role: agent, ip: 10.0.0.20, data_disks: [/dev/sdb]}\n";
    assert_eq!(replicas(cluster(3, agent)), "3");
    assert_eq!(
        replicas(cluster(1, &format!("{agent}storage: {{replicas: 2}}"))),
        "2"
    );
    assert_has(
        &String::from_utf8_lossy(&cluster(1, agent).run("check").stderr),
        &["storage: {replicas: 2}"],
    );
    assert_has(
        &cluster(0, agent).refused("check"),
        &["storage: {replicas: 1}"],
    );
    assert_has(
        &cluster(2, "storage: {replicas: 3}").refused("check"),
        &["there are 2"],
    );
}

#[test]
fn linstor_is_given_the_hosts_pool_and_no_device() {
    for (more, kind, key) in [
        ("", "lvmThinPool", "volumeGroup"),
        ("storage: {backend: zfs}", "zfsPool", "zPool"),
    ] {
        let project = cluster(2, more);
        let (holder, other) = (project.node("s1"), project.node("s2"));
        let spec = &storage(&project.node("s0"))[0]["spec"];
        assert_eq!(spec["storagePools"][0][kind][key], holder.env("POOL")[0]);
        assert!(spec["storagePools"][0].get("source").is_none());
        assert_eq!(
            (&spec["nodeSelector"], &holder.k3s()["node-label"]),
            (
                &json!({"cozybake/pool": "data"}),
                &json!(["cozybake/pool=data"])
            )
        );
        assert_eq!(
            holder.env("ZFS_REQUIRED").len(),
            usize::from(kind == "zfsPool")
        );
        assert!(other.k3s().get("node-label").is_none() && !other.everything().contains("wipefs"));
    }
}

#[test]
fn nfs_turns_its_driver_on_and_keeps_the_variants_own_packages() {
    let nfs = "storage: {nfs: {server: nas.example.com, share: /export}}\n";
    let first = cluster(0, &format!("{nfs}cozystack: {{version: 1.2.2}}")).node("s0");
    let expected = json!([
        "cozystack.nfs-driver",
        "cozystack.velero",
        "cozystack.backupstrategy-controller"
    ]);
    assert_eq!(
        first.package_values()["bundles"]["enabledPackages"],
        expected
    );
    let defaults = |machine: &Machine| -> Vec<Value> {
        storage(machine)
            .iter()
            .filter(|class| class["metadata"].get("annotations").is_some())
            .map(|class| class["metadata"]["name"].clone())
            .collect()
    };
    assert_eq!(
        (defaults(&first), defaults(&cluster(3, nfs).node("s0"))),
        (vec![json!("nfs")], vec![json!("local")])
    );
}

#[test]
fn objects_are_applied_in_an_order_that_works() {
    let project = cluster(
        3,
        "api: {vip: 10.0.0.5}\nload_balancer: {addresses: [10.0.0.200 - 10.0.0.250]}\nmanifests: [own.yaml]
cozystack: {root_host: example.com, ingress: true, monitoring: true, object_storage: true, telemetry: false, oidc: true}",
    );
    let first = project
        .write("own.yaml", "\u{feff}apiVersion: v1\r\nkind: Namespace\r\n")
        .node("s0");
    let names: Vec<_> = first
        .0
        .files
        .iter()
        .filter_map(|file| file.path.strip_prefix(FOLDER))
        .collect();
    let expected = "05-vip.yaml 10-cilium-api.yaml 20-package.yaml 25-telemetry.patch 30-storage.yaml 40-load-balancer.yaml \
        60-root-tenant.patch 90-own.manifests/0000.yaml";
    assert_eq!(names.join(" "), expected);
    assert_eq!(
        first.file(&format!("{FOLDER}90-own.manifests/0000.yaml")),
        "apiVersion: v1\nkind: Namespace\n"
    );
    assert_eq!(
        first.objects(&format!("{FOLDER}60-root-tenant.patch"))[0]["spec"],
        json!({"ingress": true, "monitoring": true, "seaweedfs": true})
    );
    assert_eq!(
        first.objects("/etc/cozybake/installer-values.yaml")[0]["cozystackOperator"]["disableTelemetry"],
        true
    );
    assert_eq!(
        first.package_values()["publishing"]["apiServerEndpoint"],
        "https://10.0.0.5:6443"
    );
    let other = project.node("s2");
    assert_has(
        &other.k3s().to_string(),
        &[
            "oidc-issuer-url=https://keycloak.example.com/realms/cozy",
            "\"10.0.0.5\"",
        ],
    );
    assert!(
        !other
            .0
            .files
            .iter()
            .any(|file| file.path.starts_with(FOLDER))
    );
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let cases = [
        (0, "cozystack: {monitoring: true}", "needs a StorageClass"),
        (3, "cozystack: {oidc: true}", "could not reach Keycloak"),
        (
            3,
            "cozystack: {disable_packages: [linstor]}",
            "asks for `cozystack.linstor`",
        ),
        (
            3,
            "cozystack: {create_package: false}",
            "`data_disks` has no effect",
        ),
        (
            3,
            "storage: {backend: zfs}\nhost: {zfs: false}",
            "needs ZFS",
        ),
        (0, "storage: {backend: lvm}", "no node has `data_disks`"),
        (
            3,
            "  - {name: a, role: agent, data_disks: [sdb]}",
            "is not a disk",
        ),
        (
            3,
            "  - {name: a, role: agent, data_disks: [/dev/sdb, /dev/sdb]}",
            "listed twice",
        ),
        (
            3,
            "  - {name: a, role: agent, data_disks: [/dev/sda], install_disk: /dev/sda}",
            "also the `install_disk`",
        ),
        (
            0,
            "load_balancer: {addresses: [10.0.0.0/24]}",
            "overlaps the node `s0`",
        ),
        (
            0,
            "load_balancer: {addresses: [10.0.0.9-10.0.0.2]}",
            "lower address first",
        ),
        (0, "load_balancer: {addresses: []}", "empty"),
        (0, "api: {vip: 10.0.0.11}", "the address of `s1`"),
        (
            0,
            "manifests: ['https://example.com/a.yaml']",
            "needs a checksum",
        ),
        (
            0,
            "manifests: [{url: 'https://example.com/a.yaml'}]",
            "with its `sha256`",
        ),
        (0, "manifests: [cozybake.yaml]", "not a Kubernetes object"),
        (0, "manifests: [missing.yaml]", "cannot read missing.yaml"),
    ];
    for (holders, more, cause) in cases {
        assert_has(&cluster(holders, more).refused("check"), &[cause]);
    }
}

#[test]
fn a_first_server_with_storage_a_load_balancer_a_proxy_and_hardening_fits_aws() {
    for distro in ["rocky10", "rocky9", "ubuntu2404"] {
        let project = cluster(
            3,
            &format!(
                "load_balancer: {{addresses: [10.0.0.200-10.0.0.250]}}\nproxy: {{url: 'http://proxy.example.com:3128'}}\nhardening: cis
ssh_authorized_keys: [{}]\ncozystack: {{root_host: cozy.example.com, ingress: true, monitoring: true}}",
                crate::common::RSA_KEY
            ),
        );
        project.write(
            "cozybake.yaml",
            project
                .read("cozybake.yaml")
                .replace("metal", "aws")
                .replace("rocky10", distro),
        );
        assert!(project.bytes("render --node s0").len() <= 16_384);
    }
}

#[test]
fn without_buckets_the_package_that_needs_them_is_off() {
    let backups = json!(["cozystack.backupstrategy-controller"]);
    for (version, iaas, disabled) in [
        ("1.6.2", false, backups),
        ("1.6.2", true, json!(null)),
        ("1.4.6", false, json!(null)),
    ] {
        let project = Project::four_nodes(&format!(
            "cozystack: {{version: {version}, bundles: {{iaas: {iaas}}}}}"
        ));
        assert_eq!(
            project.node("server-1").package_values()["bundles"]["disabledPackages"],
            disabled,
            "{version}"
        );
    }
}
