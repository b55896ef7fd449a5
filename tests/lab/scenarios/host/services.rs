//! The machine's own services neither suffer from the host stage nor undo the cluster's network
//! later.

use super::{agent, lab_with, wait_prepared};

#[test]
fn a_running_iscsid_and_its_name_are_left_alone() {
    let lab = lab_with("distro: debian12");
    let identity = "systemctl show -P InvocationID iscsid; cat /etc/iscsi/initiatorname.iscsi";
    let log_in = format!(
        "echo InitiatorName=iqn.root >/etc/iscsi/initiatorname.iscsi; systemctl start iscsid; ({identity}) >/before"
    );
    let guest = agent(&lab).before(&log_in).start();
    wait_prepared(&guest);
    assert_eq!(guest.sh(identity), guest.sh("cat /before"));
}

#[test]
fn networkd_keeps_the_routes_and_rules_of_the_cni() {
    let lab = lab_with("distro: debian12");
    let guest = agent(&lab).start();
    wait_prepared(&guest);
    guest.sh("/lib/systemd/systemd-networkd-wait-online
        ip route add blackhole 10.42.7.0/24; ip rule add pref 9 fwmark 0x200 lookup 2004");
    // As an update of systemd and `netplan apply` do.
    let restart = "systemctl restart systemd-networkd; /lib/systemd/systemd-networkd-wait-online
        networkctl reconfigure eth0; /lib/systemd/systemd-networkd-wait-online";
    let kept = "{ ip route; ip rule; } | grep -c '10.42.7.0\\|2004' || :";
    assert_eq!(guest.sh(&format!("{restart}; {kept}")), "2");
    guest.sh(&format!(
        "rm /etc/systemd/networkd.conf.d/cozystack.conf; {restart}"
    ));
    guest.wait_until(&format!("{kept}; [ $({kept}) -lt 2 ]"));
}

/// With stand-ins for its units.
#[test]
fn nm_cloud_setup_and_its_rule_are_taken_away() {
    let lab = lab_with("distro: debian12");
    let unit = |section: &str| format!("{section}\n[Install]\nWantedBy=multi-user.target\n");
    let guest = agent(&lab)
        .file(
            "/etc/systemd/system/nm-cloud-setup.service",
            unit("[Service]\nExecStart=/bin/true"),
        )
        .file(
            "/etc/systemd/system/nm-cloud-setup.timer",
            unit("[Timer]\nOnActiveSec=1h"),
        )
        .before("systemctl enable --now --no-block nm-cloud-setup.{service,timer}")
        .before(
            "ip rule add pref 30400 from 10.0.0.20 lookup 30400; ip rule add pref 100 lookup 100",
        )
        .start();
    wait_prepared(&guest);
    assert_eq!(
        guest.sh("ip rule | cut -d: -f1 | xargs"),
        "0 100 32766 32767"
    );
    assert_eq!(
        guest
            .try_sh("systemctl is-enabled nm-cloud-setup.{service,timer}")
            .stdout,
        "disabled\ndisabled\n"
    );
}

/// With a stand-in for its unit.
#[test]
fn chrony_gets_the_sites_time_servers_once() {
    let lab = lab_with("distro: debian12\nhost: {ntp_servers: [time.example.com]}");
    let unit = "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/cp /etc/chrony.conf /run/chrony-read
[Install]\nWantedBy=multi-user.target\n";
    let guest = agent(&lab)
        .file("/etc/chrony.conf", "pool vendor.example.com\n")
        .file("/etc/systemd/system/chronyd.service", unit)
        .before("systemctl enable --now chronyd")
        .start();
    let expected = "#pool vendor.example.com\nserver time.example.com iburst prefer";
    wait_prepared(&guest);
    assert_eq!(guest.sh("cat /run/chrony-read"), expected);
    guest.reboot();
    wait_prepared(&guest);
    assert_eq!(guest.sh("cat /run/chrony-read"), expected);
}
