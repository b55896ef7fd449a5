//! `cozybake-node status`

use serde_json::json;

use crate::node::{assert_has, on_node};
use crate::rendered::FOUR_NODES;

const USAGE: &str = "usage: cozybake-node status [--json|--brief] | report\n";

#[test]
fn an_error_shows_in_each_format() {
    on_node("distro: debian12", "server-1", |node| {
        node.write("/run/cozybake/install", "done\n10\n52\n\n\n\n\n");
        node.write(
            "/run/cozybake/host",
            "retrying\n60\n98\nfirewall\nno \"a\\b\"\tc\n8\ntry this\n",
        );
        node.write("/run/cozybake/notes", "little memory\n");
        let text = "\
install  done        42s
host     retrying    40s  firewall: no \"a\\b\"\tc (next try in 6s)
  remedy: try this
k3s      pending      0s
platform pending      0s
warning: little memory
";
        assert_eq!(node.call(&["status"]), (1, text.into()));
        let brief = "cozybake: host retrying: firewall: no \"a\\b\"\tc; see cozybake-node status\n";
        assert_eq!(node.call(&["status", "--brief"]), (1, brief.into()));
        let status = node.status();
        assert_eq!(
            (&status["state"], &status["notes"]),
            (&json!("retrying"), &json!(["little memory"]))
        );
        let host = json!({"stage": "host", "state": "retrying", "seconds": 40, "step": "firewall",
            "error": "no \"a\\b\" c", "retry_in": 6, "remedy": "try this"});
        assert_eq!(status["stages"][1], host);
    });
}

#[test]
fn done_needs_the_units_to_run_and_a_user_who_cannot_read_the_settings_sees_it() {
    on_node(
        &format!("distro: debian12{FOUR_NODES}"),
        "agent-1",
        |node| {
            node.remove("/etc/cozybake/node.env");
            let brief = || node.call(&["status", "--brief"]);
            assert_eq!(
                brief(),
                (
                    3,
                    "cozybake: install pending; see cozybake-node status\n".into()
                )
            );
            for stage in ["install", "host", "k3s"] {
                node.write(&format!("/run/cozybake/{stage}"), "done\n1\n2\n\n\n\n\n");
            }
            assert_eq!(brief(), (0, "cozybake: done\n".into()));

            node.fake(
                "systemctl",
                "[[ $2 == k3s-agent.service ]] && echo activating && exit",
            );
            assert_eq!(
                brief().1,
                "cozybake: k3s running: k3s-agent.service is activating; see cozybake-node status\n"
            );
            node.fake(
                "systemctl",
                "[[ $2 == cozybake@host ]] && echo failed && exit",
            );
            assert_eq!(
                node.reason("host"),
                "failed: cozybake@host is not running (systemctl start cozybake@host)"
            );
            assert_eq!(brief().0, 1);
            node.fake(
                "systemctl",
                "[[ $2 ]] && echo inactive || echo stopping; exit",
            );
            assert_eq!(brief().0, 3);
        },
    );
}

#[test]
fn any_other_call_gets_the_usage() {
    on_node("distro: debian12", "server-1", |node| {
        for arguments in [&[][..], &["help"], &["@"], &["host-watch"]] {
            assert_eq!(node.call(arguments), (2, USAGE.into()));
        }
    });
}

#[test]
fn help_is_no_error() {
    on_node("distro: debian12", "server-1", |node| {
        for flag in ["--help", "-h"] {
            assert_eq!(node.call(&[flag]), (0, USAGE.into()));
        }
    });
}

#[test]
fn a_try_that_is_under_way_is_not_announced() {
    on_node("distro: debian12", "server-1", |node| {
        node.write(
            "/run/cozybake/install",
            "retrying\n60\n70\nstep\nerror\n8\n\n",
        );
        assert_has(&node.call(&["status"]).1, &["step: error (trying again)\n"]);
        assert_eq!(node.status()["stages"][0]["retry_in"], 0);
    });
}

#[test]
fn a_missing_address_route_or_name_server_has_its_remedy() {
    on_node("distro: debian12", "server-1", |node| {
        node.skip_downloads();
        let remedy = |complaint: &str| {
            node.fake(
                "apt-get",
                &format!(r#"echo "{complaint}"; echo failed; exit 1"#),
            );
            node.stalls("install")
        };
        let unreachable = "connect (101: Network is unreachable)";
        for complaint in [
            "Temporary failure resolving 'deb.debian.org'",
            "Curl error (6): Couldn't resolve host name",
            "curl: (6) Could not resolve host: github.com",
            "dial tcp: lookup ghcr.io on 10.0.0.1:53: no such host",
        ] {
            assert_has(&remedy(complaint), &["name servers"]);
        }
        assert_eq!(remedy(unreachable), "retrying: failed ()");
        node.fake("ip", "echo 10.0.0.0/24 dev eth0; exit");
        assert_has(&remedy(unreachable), &["no default route"]);
        node.fake("ip", "exit");
        assert_has(&remedy("Could not resolve 'mirror'"), &["no address"]);
        assert_eq!(remedy("Resolving dependencies"), "retrying: failed ()");
    });
}
