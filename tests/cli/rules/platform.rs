//! Services, variants and packages: what is refused, and what is warned of.

use serde_json::json;

use crate::common::{Project, assert_has};
use crate::platform::{cluster, on};

#[test]
fn services_and_variants_that_cannot_come_up_are_refused() {
    let nfs = "storage: {nfs: {server: nas, share: /export}}";
    let buckets = "cozystack: {object_storage: true, ingress: true}";
    let tainted = "  - {name: a, role: agent, data_disks: [/dev/sdb], taints: ['a=b:NoSchedule']}";
    let cases = [
        (
            cluster(3, "cozystack: {object_storage: true}"),
            "waits for the root tenant's ingress",
        ),
        (cluster(1, buckets), "give a second node `data_disks`"),
        (
            Project::new(&format!("distro: rocky10\n{nfs}\n{buckets}")),
            "add a second node",
        ),
        (
            cluster(0, &format!("{nfs}\ncozystack: {{monitoring: true}}")),
            "keeps its logs in",
        ),
        (
            on("leap15", cluster(3, "cozystack: {monitoring: true}")),
            "keeps its logs in",
        ),
        (cluster(3, tainted), "keep off a tainted node"),
        (
            cluster(0, "cozystack: {operator_variant: talos}"),
            "localhost:7445",
        ),
        (
            cluster(0, "cozystack: {operator_variant: hosted}"),
            "its Service address",
        ),
        (
            cluster(0, "cozystack: {platform_variant: isp-full}"),
            "localhost:7445",
        ),
        (
            cluster(
                0,
                "cozystack: {values: {bundles: {system: {variant: isp-full}}}}",
            ),
            "localhost:7445",
        ),
        (
            cluster(0, "cozystack: {platform_variant: isp-hosted}"),
            "no CNI",
        ),
        (
            cluster(0, "cozystack: {platform_variant: default}"),
            "no CNI",
        ),
        (
            cluster(0, "cozystack: {platform_variant: generic}"),
            "unknown variant",
        ),
    ];
    for (project, cause) in cases {
        assert_has(&project.refused("check"), &[cause]);
    }
    cluster(0, &format!("{nfs}\n{buckets}")).ok("check");
}

#[test]
fn settings_that_may_not_work_are_warned_of() {
    let oidc = "cozystack: {root_host: a.example, ingress: true, oidc: true, issuer: selfsigned}";
    let shared = "registries: {embedded: true, auth: {private: {username: a, password: b}}}";
    let mapped = "  - {name: a, role: agent, data_disks: [/dev/mapper/mpatha]}";
    let cases = [
        (cluster(0, shared), "those that need a login included"),
        (cluster(3, oidc), "will not trust Keycloak"),
        (cluster(3, mapped), "filter hides /dev/mapper/mpatha"),
        (
            on("oracle9", cluster(3, "storage: {backend: zfs}")),
            "no build for UEK",
        ),
    ];
    for (project, cause) in cases {
        assert_has(&project.messages("check"), &[cause]);
    }
}

#[test]
fn packages_are_held_to_cozystacks_names_and_dependencies() {
    let cases = [
        (
            "disable_packages: [velero]",
            "without `velero`, backupstrategy-controller would wait",
        ),
        (
            "disable_packages: [kubevirt]",
            "kubernetes-application, vm-instance-application would",
        ),
        (
            "disable_packages: [monitoring-agents]",
            "backupstrategy-controller, velero would",
        ),
        ("disable_packages: [cozystack-basics]", "the platform needs"),
        (
            "disable_packages: [metalb]",
            "did you mean `cozystack.metallb`",
        ),
        (
            "enable_packages: [nfs-drivr]",
            "did you mean `cozystack.nfs-driver`",
        ),
        ("enable_packages: [hami]", "add `gpu-operator` to"),
        ("enable_packages: [hami], version: 1.2.2", "unknown package"),
        ("enable_packages: [keycloak]", "turn on `cozystack.oidc`"),
        (
            "enable_packages: [gpu-operator], bundles: {iaas: false}",
            "turn on `cozystack.bundles.iaas`",
        ),
        (
            "enable_packages: [backupstrategy-controller], bundles: {iaas: false}",
            "`cozystack.bundles.iaas`",
        ),
        (
            "enable_packages: [kuberture], disable_packages: [kuberture]",
            "another setting asks",
        ),
        (
            "values: {bundles: {disabledPackages: [cozystack.velero]}}",
            "without `velero`",
        ),
        (
            "values: {bundles: {enabledPackages: [nfs-driver]}}",
            "unknown package",
        ),
    ];
    for (settings, cause) in cases {
        let project = cluster(0, &format!("cozystack: {{{settings}}}"));
        assert_has(&project.refused("check"), &[cause]);
    }
    for settings in [
        "disable_packages: [velero, backupstrategy-controller]",
        "enable_packages: [bootbox, hami, gpu-operator, velero]",
    ] {
        let project = cluster(0, &format!("cozystack: {{{settings}}}"));
        assert!(!project.messages("check").contains("package"));
    }
}

#[test]
fn a_version_without_data_is_held_to_the_nearest_with_warnings() {
    assert_has(
        &cluster(0, "cozystack: {version: 1.99.0, enable_packages: [new]}").messages("check"),
        &["warning: unknown package `cozystack.new`, if Cozystack 1.99.0 is like"],
    );
    // The default version has data.
    cluster(0, "cozystack: {enable_packages: [new]}").refused("check");
}

#[test]
fn every_choice_of_bundles_is_whole_in_every_version() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/cozystack");
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        if path.ends_with("images") {
            continue;
        }
        let version = path.file_stem().unwrap().display();
        for bits in 0..8 {
            let [iaas, paas, naas] = [1, 2, 4].map(|bit| bits & bit != 0);
            let bundles = json!({"iaas": iaas, "paas": paas, "naas": naas});
            let settings = format!("cozystack: {{version: {version}, bundles: {bundles}}}");
            cluster(0, &settings).ok("render --node s1");
        }
    }
}
