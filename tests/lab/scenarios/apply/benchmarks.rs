//! `apply` beside kubectl. This prints figures and judges none; `scripts/bench` runs it.

use super::{LONE_SERVER, Site};
use crate::benchmarks::{release_build, time};

const OBJECTS: usize = 500;

/// A command that gives each object in `NAME.yaml` a new value.
fn edit(name: &str) -> String {
    let object = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}-%d}}, data: {{key: v$(date +%s%N)}}}}"
    );
    format!("printf -- \"---\\n{object}\\n\" $(seq {OBJECTS}) >{name}.yaml")
}

#[test]
#[ignore = "a benchmark, which needs a release build and hyperfine"]
fn apply_beside_kubectl() {
    let site = Site::k3s();
    site.cluster(LONE_SERVER);
    let _server = site.start_first_server();
    let lab = &site.lab;
    let [show, apply] =
        ["--dry-run", "--yes"].map(|flag| format!("{} apply {flag}", release_build()));
    time(lab, "apply, the platform alone", ":", &apply);

    site.cluster(&format!("{LONE_SERVER}\nmanifests: [own.yaml]"));
    let peer = "kubectl apply --server-side -f peer.yaml";
    let (edit_own, edit_peer) = (edit("own"), edit("peer"));
    lab.sh(&format!("{edit_own}; {apply}; {edit_peer}; {peer}"));
    time(lab, "apply, no object changed", ":", &apply);
    time(lab, "peer: kubectl apply", ":", peer);
    time(lab, "apply, every object changed", &edit_own, &apply);
    time(lab, "peer: kubectl apply", &edit_peer, peer);
    time(lab, "apply --dry-run, the same", &edit_own, &show);
    // 1 says that something differs.
    let diff = "kubectl diff --server-side -f peer.yaml; [ $? = 1 ]";
    time(lab, "peer: kubectl diff", &edit_peer, diff);
}
