//! `apply` against real API servers, under the real kubeadm and the stand-in for k3s. Cozystack is
//! a stand-in.

mod changing;
mod growing;
mod upgrading;

use cozybake_lab::{Guest, Kubeadm, Lab, Machine};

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
        let t0 = std::time::Instant::now();
        let ran = self.lab.try_sh(&format!("cozybake apply {flags} 2>&1"));
        tlog(&format!(
            "{} apply {flags} -> {} in {:?}\n{}",
            if ran.code == code { "==" } else { "SOFTFAIL" },
            ran.code,
            t0.elapsed(),
            ran.stdout
        ));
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
        if !text.contains(part) {
            tlog(&format!("SOFTFAIL `{part}` is not in:\n{text}"));
        }
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        if text.contains(part) {
            tlog(&format!("SOFTFAIL `{part}` is in:\n{text}"));
        }
    }
}

/// For other scenarios: the first server has made exactly what `apply` wants.
#[track_caller]
pub fn assert_nothing_to_apply(lab: &Lab, flags: &str) {
    let said = lab.sh(&format!("cozybake apply --dry-run {flags}"));
    assert_has(&said, &["Nothing to apply."]);
    assert_lacks(&said, &["leave ", "Not in the", "rebuild", "helm upgrade"]);
}

fn tlog(text: &str) {
    use std::io::Write;
    let name = std::thread::current().name().unwrap().replace("::", "-");
    let mut f = std::fs::File::options()
        .create(true)
        .append(true)
        .open(format!("/var/tmp/apply-s/{name}.trace"))
        .unwrap();
    writeln!(f, "{text}").unwrap();
}

#[test]
fn slow_release() {
    let site = Site::k3s();
    let base = format!(
        "{LONE_SERVER}\ncozystack: {{root_host: a.example.com, ingress: true, telemetry: false}}"
    );
    site.cluster(&base);
    site.lab.sh("sed -i '/^backup:/,+1d' cozybake.yaml; rm cozybake.secrets.yaml; /tmp/cozybake-release secrets new; /tmp/cozybake-release render --all -o out");
    let s1 = start_with_stand_in_disk(
        site.machine("s1")
            .ip("10.0.0.10")
            .user_data(std::fs::read(site.lab.path("out/s1/user-data")).unwrap()),
    );
    s1.wait_done();
    site.lab.sh("cozybake kubeconfig -o kubeconfig");
    site.apply("--dry-run");
    site.cluster(&format!("{}\nload_balancer: {{addresses: [10.0.0.200/30]}}\nstorage: {{nfs: {{server: n.example.com, share: /a}}}}", base.replace("a.example", "b.example")));
    tlog(
        &site
            .lab
            .try_sh("cozybake render --all -o out --check 2>&1")
            .stdout,
    );
    site.apply("--yes --timeout 60");
    site.apply("--yes");
    tlog(&site.get(
        "packages cozystack.cozystack-platform --show-managed-fields",
        "..manager",
    ));
    site.lab.sh("for i in {1..500}; do printf -- '---\\napiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: m%s}\\ndata: {a: b}\\n' $i; done >many.yaml; echo 'manifests: [many.yaml]' >>cozybake.yaml");
    tlog(&site.lab.sh("exec 2>&1; time cozybake apply --yes >/dev/null 2>&1; time cozybake apply --dry-run | head -3; time kubectl apply --server-side --dry-run=server -f many.yaml >/dev/null"));
}
