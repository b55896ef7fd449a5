//! Pulling and pushing beside skopeo, timed. This prints figures and judges none; `scripts/bench`
//! runs it.

use std::time::Duration;

use cozybake_lab::{Lab, quote};
use serde_json::json;

use super::line::{Line, State};
use super::registry::{OCI, Registry};
use super::{MIB, write_cluster};
use crate::benchmarks::release_build;

const SITE_PORT: u16 = 6010;
const IMAGES: usize = 36;
/// Each image has one of these, so that many share it.
const BASES_MIB: [usize; 4] = [3, 30, 45, 80];
const OWN_MIB: [usize; 6] = [4, 10, 18, 32, 55, 130];
const LARGEST_MIB: usize = 400;

/// Gives the references.
fn fill(source: &Registry) -> Vec<String> {
    let bases = BASES_MIB.map(|size| source.layer(size * MIB));
    let image = |number: usize| {
        let repository = format!("team/app-{number}");
        let size = if number == 0 {
            LARGEST_MIB
        } else {
            OWN_MIB[number % OWN_MIB.len()]
        };
        let [own, small, tiny] = [size * MIB, MIB, 2000].map(|size| source.layer(size));
        let layers = [&bases[number % bases.len()], &small, &own, &tiny];
        source.tag(
            &repository,
            "1",
            &source.image(&repository, OCI, "amd64", &layers),
        );
        format!("quay.io/{repository}:1")
    };
    (0..IMAGES).map(image).collect()
}

/// skopeo's own record of where it has seen each blob, which lets it mount them, lasts for one run.
/// It flushes each blob that it pulls, so the time to flush the rest is shown too.
fn time(lab: &Lab, what: &str, script: &str) {
    let script = quote(&format!(
        "mount --mkdir -t tmpfs none /var/lib/containers; {script}"
    ));
    lab.sh(&format!(
        "sync -f .; /usr/bin/time -f '%e s, %M KiB' -o took unshare --mount bash -ec {script}
        /usr/bin/time -f 'then %e s to flush' -ao took sync -f ."
    ));
    println!("{what}: {}", lab.sh("cat took").replace('\n', ", "));
}

fn compare(round_trip: Duration) {
    let (lab, cozybake) = (Lab::new(), release_build());
    let source = Registry::start(&lab, 6000, json!({}));
    let lines = [source.port, SITE_PORT].map(|port| Line::to(&lab, port));
    for line in &lines {
        line.set(State {
            round_trip,
            ..State::default()
        });
    }
    let [from, to] = if round_trip.is_zero() {
        [source.port, SITE_PORT]
    } else {
        lines.map(|line| line.port)
    };
    let images = fill(&source);
    lab.write("list", images.join("\n") + "\n");
    write_cluster(&lab, &images, &[("quay.io", from)]);
    lab.sh(&format!("{cozybake} bundle -o bundle"));

    let each = |copy: &str| {
        format!("while read -r image; do skopeo copy --quiet --preserve-digests {copy}; done <list")
    };
    let pull =
        format!("--src-tls-verify=false docker://127.0.0.1:{from}/${{image#*/}} oci:theirs:$image");
    time(&lab, "pull, skopeo", &each(&pull));
    lab.sh("rm -r theirs");
    time(
        &lab,
        "pull, cozybake",
        &format!("{cozybake} bundle --images -o bundle"),
    );
    source.stop();

    let push =
        format!("--dest-tls-verify=false oci:bundle/images:$image docker://127.0.0.1:{to}/$image");
    let ours = format!("{cozybake} bundle --push http://127.0.0.1:{to}");
    for (what, script) in [("push, skopeo", each(&push)), ("push, cozybake", ours)] {
        let site = Registry::start(&lab, SITE_PORT, json!({}));
        time(&lab, what, &script);
        site.stop();
    }
    println!(
        "{IMAGES} images, {} bytes",
        lab.sh("du -sb bundle/images | cut -f 1")
    );
}

#[test]
#[ignore = "a benchmark, which needs a release build and GNU time"]
fn on_loopback() {
    compare(Duration::ZERO);
}

#[test]
#[ignore = "a benchmark, which needs a release build and GNU time"]
fn with_50_ms_of_delay() {
    compare(Duration::from_millis(50));
}
