//! The node program works in its shortest spelling, and as written. k3s and Cozystack are
//! stand-ins.

use crate::cluster::{THREE_SERVERS, assert_one_cluster};
use cozybake_lab::{Guest, Lab};

const PROGRAM: &str = "/usr/local/bin/cozybake-node";

/// Names are shortened only for want of room, so a file of the user's grows until they are.
fn start_with_short_names(lab: &Lab, name: &str, address: &str) -> Guest {
    lab.cluster(&format!(
        "distro: debian12\nprovider: oci\ncloud_config: [own.yaml]\nnodes:{THREE_SERVERS}"
    ));
    lab.sh(&format!(
        "filler=x
        while
            echo \"write_files: [{{path: /etc/own, content: $filler}}]\" >own.yaml
            cozybake render --node {name} >sample; cozybake inspect sample {PROGRAM} >program
            grep -q begin_stage program
        do filler+=$(printf %01000d 0); done"
    ));
    lab.machine(name).ip(address).start()
}

#[test]
fn slow_servers_with_short_names_and_with_comments_form_one_cluster() {
    let lab = Lab::new();
    let s1 = start_with_short_names(&lab, "s1", "10.0.0.10");
    let s2 = start_with_short_names(&lab, "s2", "10.0.0.11");
    lab.cluster(&format!(
        "distro: debian12\nprovider: metal\nnodes:{THREE_SERVERS}"
    ));
    let s3 = lab.machine("s3").ip("10.0.0.12").start();
    [&s1, &s2, &s3].into_iter().for_each(Guest::wait_done);

    assert_one_cluster(&[&s1, &s2, &s3]);
    for server in [&s1, &s2] {
        assert_eq!(
            server.sh(&format!("grep -c begin_stage {PROGRAM} || true")),
            "0"
        );
    }
    s3.sh(&format!("grep -q '^  # ' {PROGRAM}"));
}
