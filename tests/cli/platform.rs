//! Storage, load balancer, services and manifests: what the first server is told to apply.

use crate::common::{Machine, Project, assert_has};
use serde_json::{Value, json};

const FOLDER: &str = "/etc/cozybake/platform/";

/// Three servers, the first `holders` of them with a data disk.
pub fn cluster(holders: usize, more: &str) -> Project {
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

fn replicated(project: &Project) -> Vec<Value> {
    project
        .node("s0")
        .objects(&format!("{FOLDER}95-storage.pools"))
}

pub fn on(distro: &str, project: Project) -> Project {
    let file = project.read("cozybake.yaml").replacen("rocky10", distro, 1);
    project.write("cozybake.yaml", file);
    project
}

#[test]
fn replicas_are_capped_by_the_nodes_that_have_storage() {
    let replicas = |project: Project| {
        replicated(&project)[0]["parameters"]["linstor.csi.linbit.com/autoPlace"].clone()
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
            (&spec["nodeSelector"], &holder.k3s()["node-label"][0]),
            (
                &json!({"cozybake/pool": "data"}),
                &json!("cozybake/pool=data")
            )
        );
        assert_eq!(
            holder.env("ZFS_REQUIRED").len(),
            usize::from(kind == "zfsPool")
        );
        assert!(
            !other.k3s()["node-label"]
                .to_string()
                .contains("cozybake/pool")
        );
        assert!(!other.everything().contains("wipefs"));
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
    let expected = "05-vip.yaml 10-cilium-api.yaml 20-package.yaml 21-probes.patch 21-telemetry.patch 25-satellites.yaml 30-storage.yaml \
        40-load-balancer.yaml 60-root-tenant.patch 90-own.manifests/0000.yaml 95-storage.pools";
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
        // Its snapshots may be too much, and then the error names that way out.
        let first_try = project.run("render --node s0");
        if !first_try.status.success() {
            let remedy = "backup: {data_disks: false}";
            assert_has(&String::from_utf8_lossy(&first_try.stderr), &[remedy]);
            let file = project.read("cozybake.yaml");
            project.write("cozybake.yaml", format!("{file}\n{remedy}"));
        }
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

/// The loader of DRBD, as the first server's configurations patch it for a node's labels.
fn loader_patches(project: &Project, node: &str) -> String {
    let labels = project.node(node).k3s()["node-label"].to_string();
    let mut patches = String::new();
    for configuration in project
        .node("s0")
        .objects(&format!("{FOLDER}25-satellites.yaml"))
    {
        let spec = &configuration["spec"];
        let mut selector = spec["nodeSelector"].as_object().into_iter().flatten();
        if selector
            .all(|(key, value)| labels.contains(&format!("{key}={}", value.as_str().unwrap())))
        {
            patches += &spec["podTemplate"].to_string();
        }
    }
    patches
}

#[test]
fn each_distro_has_a_loader_that_works_or_none_and_no_replicated_class() {
    for distro in ["rocky10", "oracle9", "ubuntu2404", "debian12"] {
        assert_eq!(loader_patches(&on(distro, cluster(3, "")), "s1"), "");
    }
    for (distro, parts) in [
        ("debian13", &["drbd9-trixie:", "lowerdir=/usr:"][..]),
        ("ubuntu2604", &["drbd9-resolute:v9.3"]),
    ] {
        let project = on(distro, cluster(3, ""));
        assert_has(&loader_patches(&project, "s1"), parts);
        assert_eq!(replicated(&project).len(), 1);
    }
    for distro in "centos-stream9 centos-stream10 leap15 sles15 tumbleweed fcos microos".split(' ')
    {
        let project = on(distro, cluster(3, ""));
        assert_has(&loader_patches(&project, "s1"), &["deps_only"]);
        assert!(
            !project
                .node("s0")
                .all_but_the_program()
                .contains("name: replicated")
        );
        assert_has(
            &project.messages("check"),
            &["there is no class `replicated`"],
        );
    }
}

#[test]
fn a_mixed_cluster_replicates_over_the_nodes_that_have_drbd() {
    let suse =
        "  - {name: s3, role: server, ip: 10.0.0.13, distro: leap15, data_disks: [/dev/sdb]}\n";
    let project = cluster(2, suse);
    assert_eq!(
        replicated(&project)[0]["parameters"]["linstor.csi.linbit.com/autoPlace"],
        "2"
    );
    assert_has(
        &project.messages("check"),
        &["pods there cannot use the class `replicated`"],
    );
    assert_has(
        &cluster(2, &format!("{suse}storage: {{replicas: 3}}")).refused("check"),
        &["and DRBD, and there are 2"],
    );

    for distro in ["debian13", "leap15"] {
        let agent =
            format!("  - {{name: a, role: agent, distro: {distro}, data_disks: [/dev/sdb]}}");
        let project = cluster(3, &agent);
        assert_has(&loader_patches(&project, "a"), &["deps_only"]);
        assert_has(&project.messages("check"), &["no DRBD"]);
        assert!(project.bytes("render --node s0") == cluster(3, "").bytes("render --node s0"));
    }
}

#[test]
fn an_agent_with_a_profile_of_the_users_changes_no_other_file() {
    let first_server = |agent: &str| {
        Project::new(&format!(
            "distro: own\nprovider: metal\nnodes:\n  - {{name: s, role: server, ip: 10.0.0.10, distro: debian12}}\n{agent}"
        ))
        .write("own.yaml", "extends: flatcar\nignition: {satellite_pod: {priority: 7}}")
        .ok("render --node s --profile own.yaml")
    };
    assert!(first_server("") == first_server("  - {name: a, role: agent}"));
    assert_has(&first_server(""), &["priority: 7"]);
}

#[test]
fn a_cloud_controller_of_the_users_is_applied_before_what_waits_for_pods() {
    let external = "k3s: {server_config: {disable-cloud-controller: true, kubelet-arg: [cloud-provider=external]}}";
    assert_has(&cluster(3, external).messages("check"), &["stays tainted"]);
    let first = cluster(3, &format!("{external}\nmanifests: [controller.yaml]"))
        .write("controller.yaml", "{apiVersion: apps/v1, kind: DaemonSet}")
        .node("s0");
    let position = |part| {
        first
            .0
            .files
            .iter()
            .position(|file| file.path.contains(part))
            .unwrap()
    };
    assert!(position("package.yaml") < position("own.manifests"));
    assert!(position("own.manifests") < position("satellites").min(position("storage")));
}

#[test]
fn k3s_leaves_the_gateway_api_to_cozystack_and_lends_it_the_bridge_plugin() {
    let server = cluster(0, "").node("s1");
    assert_has(&server.k3s()["disable"].to_string(), &["gateway-api-crd"]);
    assert_has(
        server.file("/etc/systemd/system/k3s.service"),
        &["bin/bridge /opt/cni/bin"],
    );
}
