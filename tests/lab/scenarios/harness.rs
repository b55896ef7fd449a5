//! The lab's own promises. A harness that broke one would let other scenarios pass for the wrong
//! reason.

use cozybake_lab::{Fault, Image, Lab};

const CLOUD_INIT_SUCCEEDED: &str = r#"grep -q '"errors": \[\]' /run/cloud-init/result.json"#;
const COUNT_BOOTS: &str = "#cloud-config\nbootcmd: ['echo boot >>/var/boots']\n";

#[test]
fn containers_boot_reboot_and_rebuild_with_no_way_out() {
    let lab = Lab::new();
    for (image, ip, version) in [
        (Image::debian12(), "10.0.0.12", "12"),
        (Image::debian13(), "10.0.0.13", "13"),
    ] {
        let guest = lab
            .machine("guest")
            .image(image)
            .ip(ip)
            .user_data(COUNT_BOOTS)
            .start();
        let boots = || guest.wait_until(&format!("{CLOUD_INIT_SUCCEEDED}; wc -l </var/boots"));
        assert_eq!(boots(), "1");
        assert_eq!(
            guest.sh(". /etc/os-release; echo $VERSION_ID $(uname -r)"),
            format!("{version} 6.1.0-1-lab-amd64")
        );
        assert_eq!(
            guest.sh("systemctl is-system-running --wait || systemctl --failed"),
            "running"
        );
        guest.sh("apt-get update --error-on=any; iptables -A INPUT -p udp -j DROP; test ! -w /proc/sys/vm/swappiness");

        guest.try_sh("rm /run/cloud-init/result.json; systemctl reboot");
        assert_eq!(boots(), "2");
        assert_eq!(guest.sh("iptables -S INPUT"), "-P INPUT ACCEPT");
        guest.power_cut();
        guest.power_on();
        assert_eq!(boots(), "3");
        guest.rebuild();
        assert_eq!(boots(), "1");

        let reach_mirror = format!("curl --max-time 2 {}/kernel/InRelease", lab.mirror().url());
        guest.unplug();
        assert!(!guest.try_sh(&reach_mirror).ok());
        guest.plug();
        guest.wait_until(&reach_mirror);
    }
    assert_eq!(lab.sh("ip route | cut -d ' ' -f 1"), "10.0.0.0/24");
}

#[test]
fn a_kubelet_and_its_pods_are_kept_off_the_shared_kernel() {
    let lab = Lab::new();
    let guest = lab
        .machine("guest")
        .ip("10.0.0.10")
        .user_data(COUNT_BOOTS)
        .start();
    guest.sh("sysctl -qw kernel.panic=77");
    let as_kubelet = "cd /proc/sys; stat -f -c %T kernel/panic; cat kernel/panic; find vm kernel fs /sys/kernel -writable -type f";
    let seen = guest.sh(&format!(
        "unshare --mount --propagation=unchanged with-own-kernel sh -ec '{as_kubelet}' | LC_ALL=C sort | xargs"
    ));
    let files =
        "kernel/keys/root_maxbytes kernel/keys/root_maxkeys kernel/panic kernel/panic_on_oops";
    assert_eq!(
        seen,
        format!("77 {files} tmpfs vm/overcommit_memory vm/panic_on_oom")
    );
    guest.sh("test ! -w /proc/sys/kernel/panic; test ! -w /proc/sys/net/ipv4/ip_forward");

    guest.write(
        "/root/config.json",
        r#"{"process": {"capabilities": {"bounding": ["CAP_SYS_ADMIN"]}}}"#,
    );
    assert!(
        guest
            .try_sh("runc create --bundle /root pod")
            .stderr
            .contains("no privileged pod")
    );
}

#[test]
fn services_break_and_mend() {
    let lab = Lab::new();
    lab.publish("file", &lab.write("file", vec![b'x'; 100_000]));
    let curl = |fault| {
        let seconds = if matches!(fault, Fault::Slow(_) | Fault::HangAfter(_)) {
            2
        } else {
            60
        };
        lab.mirror().set(fault);
        lab.try_sh(&format!(
            "curl --silent --max-time {seconds} {}/file",
            lab.mirror().url()
        ))
    };
    let (timed_out, cut_short) = (28, 18);
    assert!(!curl(Fault::Down).ok());
    assert_eq!(curl(Fault::Slow(1000)).code, timed_out);
    assert_eq!(curl(Fault::HangAfter(5000)).code, timed_out);
    assert_eq!(curl(Fault::CutAfter(5000)).code, cut_short);
    assert_eq!(curl(Fault::None).success().len(), 100_000);
}

#[test]
fn a_leaked_secret_fails_the_scenario_and_nothing_is_left_behind() {
    let lab = Lab::new();
    let folder = lab.path("");
    let guest = lab
        .machine("guest")
        .ip("10.0.0.10")
        .user_data(COUNT_BOOTS)
        .start();
    lab.write(
        "cozybake.secrets.yaml",
        "token: K10abc::server:0123456789abcdef\n",
    );
    guest.wait_until(CLOUD_INIT_SUCCEEDED);
    guest.sh("echo 0123456789abcdef | tee /etc/public /root/private /dev/console | systemd-cat; journalctl --sync
        systemd-run sh -c 'sleep 600; :' 0123456789abcdef");
    guest.wait_console("0123456789abcdef");
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(lab))).unwrap_err();
    let report = panic.downcast_ref::<String>().unwrap();
    for place in [
        "the journal",
        "the console",
        "the process list",
        "/etc/public",
    ] {
        assert!(report.contains(place), "{place} is missing from: {report}");
    }
    assert!(!report.contains("/root/private") && !folder.exists() && !guest.is_on());
}
