//! The commands that `apply` prints, given to the real Helm. The chart is a stand-in.

use cozybake_lab::lab_file;

use super::{LONE_SERVER, Site, assert_has, assert_lacks};

/// From 1.4 on, the chart no longer makes its namespace, and a new release lives in that.
pub(super) fn publish_charts(site: &Site) {
    site.lab.sh(&format!(
        "for version in 1.3.3 1.4.4; do
            helm package {} --version $version
            helm push --plain-http cozy-installer-$version.tgz oci://{}/cozystack
        done",
        lab_file("chart").display(),
        site.lab.registry().address()
    ));
}

/// Of a lone server that runs 1.3.3.
pub(super) fn upgrades_with_the_printed_commands(site: &Site) {
    let write = |settings: &str| site.cluster(&format!("{LONE_SERVER}\ncozystack: {{{settings}}}"));
    let run_commands = |said: &str| {
        let is_command = |line: &&str| line.starts_with("  kubectl ") || line.contains("| helm ");
        let commands: Vec<_> = said.lines().filter(is_command).collect();
        assert_eq!(commands.len(), 3, "{said}");
        site.lab.sh(&commands.join("\n"));
        site.lab
            .wait_until("kubectl -n cozy-system rollout status deployment/cozystack-operator");
    };
    let operator = || {
        site.get(
            "-n cozy-system deployment cozystack-operator",
            "..containers",
        )
    };

    write("version: 1.6.2");
    let refused = site.apply_fails("--yes", 2);
    assert_has(&refused, &["skips a minor version", "upgrade to 1.4."]);
    assert_lacks(&refused, &["helm upgrade"]);

    write("version: 1.4.4");
    run_commands(&site.apply("--yes"));
    let releases = site
        .lab
        .sh("helm list --all-namespaces --no-headers | xargs");
    assert_has(
        &releases,
        &["cozy-installer kube-system 2 ", "cozy-installer-1.4.4"],
    );
    assert_eq!(site.get("namespace cozy-system", ".status.phase"), "Active");
    assert_has(&operator(), &["10.0.0.10", "6443"]);
    assert_lacks(&site.apply("--yes"), &["helm upgrade"]);

    // A value of the installer's takes the same way.
    write("version: 1.4.4, telemetry: false");
    run_commands(&site.apply("--yes"));
    assert_has(&operator(), &["--disable-telemetry", "10.0.0.10"]);
    site.lab.sh("cozybake wait --timeout 5m");

    write("version: 1.3.3");
    let said = site.apply("--dry-run");
    assert_has(&said, &["cannot go back", "disableTelemetry"]);
    assert_lacks(&said, &["helm upgrade"]);
}
