//! `apply` against real API servers, under the real kubeadm and the stand-in for k3s. Cozystack is
//! a stand-in.

mod benchmarks;
mod changing;
mod growing;
mod upgrading;

use cozybake_lab::{Guest, Kubeadm, Lab, Machine};

use crate::cluster::PACKAGE;
use crate::forming::start_with_stand_in_disk;

const LONE_SERVER: &str =
    "nodes:\n  - {name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/vdb]}";

/// A lab, with the engine that its cluster runs.
struct Site {
    kubeadm: Option<Kubeadm>,
    lab: Lab,
}

impl Site {
    fn k3s() -> Self {
        let (lab, kubeadm) = (Lab::new(), None);
        Self { lab, kubeadm }
    }

    fn kubeadm() -> Self {
        let lab = Lab::new();
        let kubeadm = Some(Kubeadm::start(&lab));
        Self { lab, kubeadm }
    }

    #[track_caller]
    fn cluster(&self, yaml: &str) {
        let yaml =
            format!("distro: debian12\nprovider: metal\nbackup: {{data_disks: false}}\n{yaml}");
        match &self.kubeadm {
            Some(kubeadm) => kubeadm.cluster(&self.lab, &yaml),
            None => self.lab.cluster(&yaml),
        }
    }

    fn machine(&self, name: &str) -> Machine<'_> {
        match &self.kubeadm {
            Some(kubeadm) => kubeadm.machine(&self.lab, name),
            None => self.lab.machine(name),
        }
    }

    fn start_server(&self, name: &str, address: &str) -> Guest {
        start_with_stand_in_disk(self.machine(name).ip(address))
    }

    /// Waits for its platform, and leaves a kubeconfig.
    fn start_first_server(&self) -> Guest {
        let s1 = self.start_server("s1", "10.0.0.10");
        s1.wait_done();
        self.lab.sh("cozybake kubeconfig -o kubeconfig");
        s1
    }

    /// What it prints, on both streams.
    #[track_caller]
    fn apply(&self, flags: &str) -> String {
        self.apply_fails(flags, 0)
    }

    #[track_caller]
    fn apply_fails(&self, flags: &str, code: i32) -> String {
        let ran = self.lab.try_sh(&format!("cozybake apply {flags} 2>&1"));
        assert_eq!(ran.code, code, "{ran}");
        ran.stdout
    }

    #[track_caller]
    fn get(&self, what: &str, path: &str) -> String {
        self.lab.wait_until(&format!(
            "kubectl --request-timeout=20s get {what} -o 'jsonpath={{{path}}}'"
        ))
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "`{part}` is in:\n{text}");
    }
}

/// For other scenarios: the first server has made exactly what `apply` wants.
#[track_caller]
pub fn assert_nothing_to_apply(lab: &Lab, flags: &str) {
    let said = lab.sh(&format!("cozybake apply --dry-run {flags}"));
    assert_has(&said, &["Nothing to apply."]);
    assert_lacks(&said, &["leave ", "Not in the", "rebuild", "helm upgrade"]);
}

/// With the program of the last release, which makes the cluster.
#[test]
#[ignore = "needs RELEASED_COZYBAKE, the path of that program"]
fn a_cluster_that_the_release_made_takes_a_load_balancer() {
    let release = std::env::var("RELEASED_COZYBAKE").unwrap();
    let site = Site::k3s();
    // Without this setting, that release's platform never gets done under k3s 1.37.
    let cluster = |host: &str, more: &str| {
        site.lab.cluster(&format!(
            "distro: debian12\nprovider: metal\n{LONE_SERVER}\n{more}
k3s: {{server_config: {{disable: [gateway-api-crd]}}}}\ncozystack: {{root_host: {host}, telemetry: false}}"
        ))
    };
    cluster("a.example.com", "");
    site.lab.sh(&format!(
        "rm cozybake.secrets.yaml; {release} secrets new; {release} render -o released"
    ));
    let user_data = std::fs::read(site.lab.path("released")).unwrap();
    let s1 = start_with_stand_in_disk(site.machine("s1").ip("10.0.0.10").user_data(user_data));
    s1.wait_done();
    site.lab.sh("cozybake kubeconfig -o kubeconfig");

    cluster(
        "b.example.com",
        "load_balancer: {addresses: [10.0.0.200/30]}",
    );
    let said = site.apply("--yes");
    assert_has(&said, &["created IPAddressPool/", "s1  unknown"]);
    assert_lacks(&said, &["leave ", "--overwrite"]);
    assert_eq!(site.get(PACKAGE, "..publishing.host"), "b.example.com");
    assert_has(&site.apply("--yes"), &["Nothing to apply."]);
}
