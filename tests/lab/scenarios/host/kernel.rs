//! Virtual machines: what only a real kernel can show, read from the running system and not from
//! cozybake's status.

use super::firewall::{assert_metadata_is_guarded, start_workloads};
use super::packages::assert_packages_work;
use super::{agent, lab_with, notes, server, wait_prepared};
use cozybake_lab::{Guest, Hardware, Image, Lab};

const MAKE_SWAP: &str = "fallocate -l 16M /swap; chmod 600 /swap; mkswap /swap; echo '/swap none swap' >>/etc/fstab; swapon -a";

const SYSCTLS: &str = "\
fs.aio-max-nr = 1048576
fs.file-max = 2097152
fs.inotify.max_queued_events = 65536
fs.inotify.max_user_instances = 8192
fs.inotify.max_user_watches = 524288
net.bridge.bridge-nf-call-ip6tables = 1
net.bridge.bridge-nf-call-iptables = 1
net.ipv4.conf.all.forwarding = 1
net.ipv4.ip_forward = 1
net.ipv4.neigh.default.gc_thresh1 = 4096
net.ipv4.neigh.default.gc_thresh2 = 8192
net.ipv4.neigh.default.gc_thresh3 = 16384
net.ipv6.conf.all.forwarding = 1
vm.swappiness = 1";

#[track_caller]
pub fn assert_host_is_ready(lab: &Lab, guest: &Guest) {
    guest.sh(
        "ls -d /sys/module/{overlay,br_netfilter,geneve,openvswitch,ip_tables,iptable_nat,vhost_net,tun,dm_multipath}",
    );
    assert!(
        guest.try_sh("test -c /dev/kvm").ok() != notes(guest).contains("KVM"),
        "KVM loads, or the node says so"
    );
    let keys: Vec<_> = SYSCTLS
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert_eq!(guest.sh(&format!("sysctl {}", keys.join(" "))), SYSCTLS);
    assert_packages_work(guest);
    guest.sh(r#"lvmconfig devices/global_filter | grep -F '"r|^/dev/drbd.*|"'"#);
    guest.wait_until("multipathd show blacklist | grep -F '^drbd[0-9]+'");
    guest.sh("pidof iscsid; test -s /etc/iscsi/initiatorname.iscsi");
    assert_eq!(
        guest.sh("tail -n +2 /proc/swaps; findmnt -no FSTYPE /sys/fs/bpf"),
        "bpf"
    );
    guest.sh(
        "iptables -C INPUT -s 10.0.0.0/24 -j ACCEPT; iptables -C FORWARD -s 10.42.0.0/16 -j ACCEPT",
    );
    start_workloads(lab, guest);
    assert_metadata_is_guarded(lab, guest);
    guest.wait_until("test -e /run/cloud-init/result.json");
    assert_eq!(
        guest.sh(
            "systemctl --failed --no-legend; journalctl -qb _PID=1 --grep 'ordering cycle' || :"
        ),
        ""
    );
}

#[test]
fn slow_a_virtual_machine_prepares_its_kernel_and_joins() {
    let lab = lab_with("distro: debian12\ncozystack: {create_package: false}");
    let guest = agent(&lab)
        .vm(Hardware::default())
        .before(MAKE_SWAP)
        .start();
    wait_prepared(&guest);
    assert_host_is_ready(&lab, &guest);
    assert!(!notes(&guest).contains("Secure Boot"));
    // One of them has the kubelet's port.
    guest.sh("systemctl stop lab-listeners");
    let server = server(&lab).start();
    guest.wait_done();
    server.wait_until("kubectl get node agent");
}

#[test]
fn slow_power_cuts_before_and_among_the_storage_packages_are_survived() {
    let lab = lab_with("distro: debian12");
    let image = Image::debian12().stock().with("linux-headers-cloud-amd64");
    let hold_the_host_stage =
        r"install <(printf '#!/bin/sh\ntouch /run/held; sleep infinity\n') /usr/local/sbin/swapoff";
    let guest = agent(&lab)
        .image(image)
        .vm(Hardware::default())
        .before(MAKE_SWAP)
        .before(hold_the_host_stage)
        .start();
    let moments = [
        "test -e /run/held; rm -f /usr/local/sbin/swapoff; sync /usr/local/sbin",
        "grep 'status unpacked lvm2' /var/log/dpkg.log",
    ];
    for moment in moments {
        guest.wait_until(moment);
        guest.power_cut();
        guest.power_on();
    }
    wait_prepared(&guest);
    assert_host_is_ready(&lab, &guest);
}
