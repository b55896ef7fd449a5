//! `wait` against real API servers, with the stand-ins for k3s and Cozystack.

use cozybake_lab::{Guest, Lab};
use serde_json::{Value, json};

const HOLD: &str = "/etc/lab/hold";

fn log(lab: &Lab, name: &str) -> String {
    std::fs::read_to_string(lab.path(&format!("{name}.log"))).unwrap()
}

#[track_caller]
fn assert_times_out(lab: &Lab, flags: &str, parts: &[&str]) -> String {
    let ran = lab.try_sh(&format!("cozybake wait --timeout 3 {flags}"));
    assert_eq!(ran.code, 1, "{ran}");
    parts
        .iter()
        .for_each(|part| assert!(ran.stderr.contains(part), "`{part}` is missing: {ran}"));
    ran.stdout
}

#[test]
fn slow_a_stuck_release_and_a_pause_come_before_success() {
    let lab = Lab::new();
    // The public address leads nowhere.
    lab.cluster(
        "distro: debian12\nnodes: [{name: s1, role: server, ip: 10.0.0.10, public_ip: 10.0.0.99}]
cozystack: {root_host: cozy.lan, ingress: true}",
    );
    assert_times_out(
        &lab,
        "",
        &["https://10.0.0.10:6443: ", "https://10.0.0.99:6443: "],
    );
    let waiting = lab.spawn("wait", "cozybake wait; echo returned");
    let held = |name| format!("{HOLD}/{name}");
    let s1 = lab
        .machine("s1")
        .ip("10.0.0.10")
        .file(&held("linstor"), "")
        .file(&held("tenant"), "")
        .start();
    lab.wait_until("grep 'HelmReleases 5 of 6' wait.log");
    assert_times_out(
        &lab,
        "",
        &[
            "HelmRelease cozy-linstor/linstor: InstallFailed",
            "context deadline exceeded",
        ],
    );

    // Everything that exists is Ready, and the root tenant's releases are still to come.
    s1.sh(&format!("rm {HOLD}/linstor"));
    lab.wait_until("grep 'HelmReleases 6 of 6' wait.log");
    assert_times_out(&lab, "", &["s1 has not reported the platform as installed"]);
    assert!(!log(&lab, "wait").contains("returned"));

    s1.sh(&format!("rm {HOLD}/tenant"));
    assert_eq!(waiting.wait(), 0);
    let lines = log(&lab, "wait");
    assert!(
        lines.contains("HelmReleases 8 of 8") && lines.contains("https://dashboard.cozy.lan"),
        "{lines}"
    );
    assert!(!lines.contains('\u{1b}'));
    assert_eq!(
        lab.sh("sed -n '/^Its token:/,/base64decode/s/^  //p' wait.log | bash -e"),
        "stand-in"
    );
    let on_terminal =
        lab.sh("TERM=xterm script --quiet --return --command 'stty cols 100 rows 30; cozybake wait' /dev/null");
    assert!(
        on_terminal.contains("[####################] 8 of 8") && on_terminal.contains("Dashboard"),
        "{on_terminal}"
    );

    // An address that the certificate does not hold.
    s1.sh("ip address add 10.0.0.77/24 dev $(ip route show 10.0.0.0/24 | cut -d ' ' -f 3)");
    lab.sh("cozybake wait --timeout 0 --server 10.0.0.77
        cozybake kubeconfig --server 10.0.0.77 -o kubeconfig; kubectl --context cozystack get node s1");

    lists_of_several_pages_are_read_whole(&lab);
    lab.sh("mkdir other; cp cozybake.yaml other; cozybake secrets new -c other/cozybake.yaml");
    assert_times_out(&lab, "-c other/cozybake.yaml", &["other secrets"]);
}

fn lists_of_several_pages_are_read_whole(lab: &Lab) {
    let release = |number| {
        let metadata = json!({"name": format!("late-{number}"), "namespace": "default"});
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata})
    };
    lab.write(
        "many.json",
        json!({"apiVersion": "v1", "kind": "List", "items": (0..260).map(release).collect::<Vec<_>>()}).to_string(),
    );
    lab.sh("kubectl create --validate=false -f many.json");
    let events = assert_times_out(lab, "--json", &["and 245 more HelmReleases"]);
    let last: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
    assert_eq!(
        json!([
            last["state"],
            last["releases"]["ready"],
            last["releases"]["total"]
        ]),
        json!(["timeout", 8, 268])
    );
}

#[test]
fn slow_the_server_being_followed_goes_away() {
    let lab = Lab::new();
    let node = |number| format!("{{name: s{number}, role: server, ip: 10.0.0.1{number}}}");
    lab.cluster(&format!(
        "distro: debian12\nnodes: [{}]",
        [1, 2, 3].map(node).join(", ")
    ));
    let start = |number| {
        lab.machine(&format!("s{number}"))
            .ip(&format!("10.0.0.1{number}"))
            .file(&format!("{HOLD}/linstor"), "")
            .start()
    };
    let servers: [Guest; 3] = [1, 2, 3].map(start);
    let waiting = lab.spawn("wait", "cozybake wait --json");
    let last = |filter: &str| {
        lab.wait_until(&format!(
            "tail -n 1 wait.log | jq -er 'select({filter}) | .api' | grep ."
        ))
    };
    let followed = last(".releases.ready == 5");
    let gone = (0..3)
        .find(|index| followed.contains(&format!("10.0.0.1{}", index + 1)))
        .unwrap();

    servers[gone].unplug();
    last(&format!(".api != null and .api != \"{followed}\""));
    servers[gone].plug();
    servers
        .iter()
        .for_each(|server| drop(server.sh(&format!("rm {HOLD}/linstor"))));
    assert_eq!(waiting.wait(), 0);
    assert_ne!(last(".state == \"ready\" and .nodes.ready == 3"), "");
}
