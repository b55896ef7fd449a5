//! Pulling and pushing beside skopeo, timed. This prints figures and judges none; `scripts/bench`
//! runs it.

use std::env;
use std::time::Duration;

use cozybake_lab::{Lab, lab_file, quote};
use serde_json::json;

use super::line::{Line, State};
use super::registry::{OCI, Registry};
use super::{MIB, write_cluster};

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

#[test]
#[ignore = "a benchmark, which needs a release build and 7 GB of disk"]
fn benchmarks_of_pull_and_push() {
    let lab = Lab::new();
    let source = Registry::start(&lab, 6000, json!({}));
    let (inward, outward) = (Line::to(&lab, source.port), Line::to(&lab, 6010));
    let images = fill(&source);
    lab.write("list", images.join("\n") + "\n");
    let cozybake =
        env::var_os("COZYBAKE").map_or(lab_file("../../target/release/cozybake"), Into::into);
    let cozybake = quote(&cozybake.to_string_lossy());
    // `TIMED` may name a wrapper, such as `nice`. skopeo's own record of where it has seen each blob,
    // which lets it mount them, lasts for one run.
    let time = |what: &str, script: &str| {
        let script = quote(&format!(
            "mount --mkdir -t tmpfs none /var/lib/containers; {script}"
        ));
        let wrapper = env::var("TIMED").unwrap_or_default();
        lab.sh(&format!("sync -f .; {wrapper} /usr/bin/time -f '%e s, %M KB' -o took unshare --mount bash -ec {script}"));
        println!("{what}: {}", lab.sh("cat took"));
    };

    for delay in [0, 50] {
        let round_trip = Duration::from_millis(delay);
        for line in [&inward, &outward] {
            line.set(State {
                round_trip,
                ..State::default()
            });
        }
        let (from, to) = if delay == 0 {
            (source.port, 6010)
        } else {
            (inward.port, outward.port)
        };
        write_cluster(&lab, &images, &[("quay.io", from)]);
        lab.sh(&format!(
            "rm -rf bundle cozybake.lock; {cozybake} bundle -o bundle"
        ));

        let each = |copy: &str| {
            format!(
                "while read -r image; do skopeo copy --quiet --preserve-digests {copy}; done <list"
            )
        };
        let pull = format!(
            "--src-tls-verify=false docker://127.0.0.1:{from}/${{image#*/}} oci:theirs:$image"
        );
        time(&format!("pull, {delay} ms, skopeo"), &each(&pull));
        lab.sh("rm -r theirs");
        time(
            &format!("pull, {delay} ms, cozybake"),
            &format!("{cozybake} bundle --images -o bundle"),
        );

        let push = format!(
            "--dest-tls-verify=false oci:bundle/images:$image docker://127.0.0.1:{to}/$image"
        );
        let ours = format!("{cozybake} bundle --push http://127.0.0.1:{to}");
        for (who, script) in [("skopeo", each(&push)), ("cozybake", ours)] {
            let site = Registry::start(&lab, 6010, json!({}));
            time(&format!("push, {delay} ms, {who}"), &script);
            site.stop();
        }
    }
    println!(
        "{IMAGES} images, {} bytes",
        lab.sh("du -sb bundle/images | cut -f 1")
    );
}
