//! Kubernetes starts before the storage packages of a stock image are installed.

use cozybake_lab::{Fault, Image, Lab};

use super::packages::assert_packages_work;
use super::{agent, server, write_cluster};
use crate::cluster::PACKAGE;

/// Keeps dpkg from running once the engine has been started.
const HOLD: &str =
    r#"DPkg::Pre-Invoke {"while [ -e /run/cozybake/head-start -a -e /hold ]; do sleep 1; done";};"#;

#[test]
fn slow_a_new_cluster_starts_early_and_resumes_offline_and_a_late_node_does_not() {
    let lab = Lab::new();
    write_cluster(
        &lab,
        "distro: debian12\ncozystack: {root_host: cozy.test, ingress: true, ingress_on_servers: true}",
    );
    let first = server(&lab)
        .image(Image::debian12().stock())
        .file("/etc/apt/apt.conf.d/hold", HOLD)
        .file("/hold", "")
        .start();
    first.wait_until("kubectl -n kube-system get configmap cozybake -o json | grep releases");
    let status = first.status();
    let states = [0, 1, 2, 3].map(|index| status["stages"][index]["state"].as_str().unwrap());
    assert_eq!(states[..3], ["done", "running", "done"]);
    assert_ne!(states[3], "done");
    assert!(!first.try_sh("dpkg --status open-iscsi").ok());

    first.power_cut();
    first.offline_sh("rm $ROOT/hold");
    for service in [lab.mirror(), lab.downloads()] {
        service.set(Fault::Down);
    }
    let asked = lab.mirror().requests().len();
    first.power_on();
    first.wait_done();
    assert_eq!(lab.mirror().requests().len(), asked);
    assert_packages_work(&first);
    let welcome = "dashboard: point https://dashboard.cozy.test at 10.0.0.10";
    first.wait_console(welcome);
    let as_anyone = first.sh("setpriv --reuid nobody cozybake-node status");
    assert!(as_anyone.contains(welcome), "{as_anyone}");
    let addresses = first.sh(&format!(
        "kubectl get {PACKAGE} -o jsonpath={{..externalIPs}}"
    ));
    assert_eq!(addresses, r#"["10.0.0.10"]"#);

    for service in [lab.mirror(), lab.downloads()] {
        service.set(Fault::None);
    }
    let late = agent(&lab).image(Image::debian12().stock()).start();
    late.wait_done();
    assert_packages_work(&late);
    let console = late.console();
    assert!(console.find("host done") < console.find("k3s running"));
}
