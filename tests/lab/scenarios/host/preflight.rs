//! What a machine says when it is the wrong one for the job, and what it keeps of its own settings.

use super::{agent, lab_with, notes, wait_error, wait_prepared};

#[test]
fn the_wrong_distro_is_reported_before_anything_is_fetched() {
    for distro in ["rocky10", "debian13"] {
        let lab = lab_with(&format!("distro: {distro}"));
        let guest = agent(&lab).start();
        let message = format!("this file is for {distro}, but the machine runs debian 12");
        assert_ne!(wait_error(&guest, "install", &message)["remedy"], "");
        guest.wait_console(&message);
        assert_eq!(guest.try_sh("cozybake-node status").code, 1);
        assert!(lab.mirror().requests().is_empty() && lab.downloads().requests().is_empty());
    }
}

#[test]
fn too_little_memory_or_disk_is_reported_before_packages() {
    for (gib_of_memory, gib_of_disk, warned) in [(8_u64, 20, true), (24, 50, false)] {
        let lab = lab_with("distro: debian12");
        lab.downloads().set(cozybake_lab::Fault::Down);
        // A kernel keeps a few percent for itself.
        let kib = gib_of_memory * 1024 * 1024 * 95 / 100;
        let memory = format!(
            "echo 'MemTotal: {kib} kB' >/run/meminfo; mount --bind /run/meminfo /proc/meminfo"
        );
        let guest = agent(&lab).disk_gib(gib_of_disk).before(&memory).start();
        guest.wait_stage("install", "retrying");
        for resource in ["memory", "disk"] {
            assert_eq!(notes(&guest).contains(resource), warned, "{resource}");
            assert_eq!(
                guest.console().contains(&format!("GB of {resource}")),
                warned,
                "{resource}"
            );
        }
    }
}

#[test]
fn a_required_module_holds_k3s_back_and_an_optional_one_does_not() {
    let lab = lab_with("distro: debian12");
    let optional = "dm_multipath\nkvm_intel\nkvm_amd\n";
    let guest = agent(&lab)
        .file(
            "/etc/lab-missing-modules",
            format!("openvswitch\n{optional}"),
        )
        .start();
    assert_ne!(
        wait_error(&guest, "host", "cannot load openvswitch")["remedy"],
        ""
    );
    assert_eq!(guest.status()["stages"][2]["state"], "pending");

    guest.write("/etc/lab-missing-modules", optional);
    wait_prepared(&guest);
    let next_boot = guest.sh("cat /etc/modules-load.d/cozystack.conf");
    assert!(
        next_boot.contains("openvswitch") && optional.lines().all(|name| !next_boot.contains(name)),
        "{next_boot}"
    );
    assert!(notes(&guest).contains("KVM"));
}

#[test]
fn an_lvm_filter_of_the_machines_own_still_holds() {
    let lab = lab_with("distro: debian12");
    let own = "devices {\n\tglobal_filter = [ \"r|^/dev/sdz|\" ]\n\tissue_discards = 1\n}\n";
    let expected = r#"global_filter=["r|^/dev/drbd.*|","r|^/dev/dm-.*|","r|^/dev/zd.*|","r|^/dev/loop.*|","r|^/dev/sdz|"]"#;
    let spread = own.replace("[ ", "[\n").replace(" ]", "\n]");
    for (file, content) in [
        ("lvm.conf", own),
        ("lvmlocal.conf", own),
        ("lvmlocal.conf", &spread),
    ] {
        let guest = agent(&lab)
            .file(&format!("/etc/lvm/{file}"), content)
            .start();
        wait_prepared(&guest);
        assert_eq!(
            guest.sh("LVM_SUPPRESS_FD_WARNINGS=1 lvmconfig devices/global_filter devices/issue_discards 2>&1"),
            format!("{expected}\nissue_discards=1")
        );
        guest.power_cut();
    }
}

#[test]
fn an_lvm_filter_that_hides_a_volume_is_taken_back_and_a_closed_luks_disk_is_spared() {
    let lab = lab_with("distro: debian12");
    // Stands in for a volume that the filter hides. It stops the second try, so that the first
    // one's result stays.
    let pvs = "#!/bin/sh
grep -qs cozybake /etc/lvm/lvmlocal.conf && exec touch /run/tried
while [ -e /run/tried ]; do sleep 1; done; echo /dev/sdz";
    for (prepare, kept) in [
        ("echo 'local { host_id = 7 }' >", "host_id=7"),
        ("rm", "host_id=0"),
    ] {
        let guest = agent(&lab)
            .file("/etc/crypttab", "data /dev/sdy none noauto\n")
            .file("/usr/local/sbin/pvs", pvs)
            .before(&format!("{prepare} /etc/lvm/lvmlocal.conf"))
            .start();
        assert_ne!(wait_error(&guest, "host", "hid a volume")["remedy"], "");
        assert_eq!(
            guest.sh("grep -s cozybake /etc/lvm/lvmlocal.conf || vgs; lvmconfig --typeconfig full local/host_id"),
            kept
        );

        guest.sh("rm /usr/local/sbin/pvs /run/tried");
        wait_prepared(&guest);
        assert_eq!(
            guest.sh("lvmconfig devices/global_filter"),
            r#"global_filter=["r|^/dev/drbd.*|","r|^/dev/zd.*|","r|^/dev/loop.*|"]"#
        );
        guest.power_cut();
    }
}

#[test]
fn an_lvm_that_is_already_broken_is_named() {
    let lab = lab_with("distro: debian12");
    let guest = agent(&lab)
        .file("/etc/lvm/lvmlocal.conf", "local {")
        .start();
    wait_error(&guest, "host", "/etc/lvm/lvmlocal.conf");
}

#[test]
fn a_secret_that_a_failing_step_prints_is_masked() {
    let lab = lab_with("distro: debian12");
    let swapoff = "#!/bin/sh
for place in journal status; do echo $place http://me:hunter2@proxy $(grep token: /etc/rancher/k3s/config.yaml) $$; done; exit 1";
    let guest = agent(&lab).file("/usr/local/sbin/swapoff", swapoff).start();
    wait_error(&guest, "host", "status http://***@proxy token: ");
    guest.wait_console("status http://***@proxy");
    guest.wait_until("journalctl -u cozybake@host | grep -F 'journal http://***@proxy'");
    // The lab itself searches for the token.
    let said = guest.sh("journalctl; cat /run/cozybake/host") + &guest.console();
    assert!(!said.contains("hunter2"), "{said}");
}
