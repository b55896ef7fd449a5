//! Real apt and dpkg against a mirror and a machine that misbehave.

use super::{agent, agent_with_profile, boots, lab_with, server, wait_error, wait_prepared};
use cozybake_lab::{Fault, Guest, Image, Lab, Machine, Recipe, apt_repository, kernel_repository};

const LOSE_HEADERS: &str = "dpkg --purge linux-headers-lab-amd64 linux-headers-6.1.0-1-lab-amd64";

#[track_caller]
pub fn assert_packages_work(guest: &Guest) {
    guest.sh(
        "test -x /sbin/mount.nfs; iscsiadm --version; lvm version; thin_check -V; iptables -V; command -v multipath",
    );
    guest.sh("test -f /lib/modules/$(uname -r)/build/Makefile");
    assert_eq!(
        guest.sh("dpkg --audit; apt-get -qq check; ls /var/lib/dpkg/updates"),
        ""
    );
}

#[test]
fn the_mirror_is_down_then_cut_off_then_slow() {
    let lab = lab_with("distro: debian12");
    lab.mirror().set(Fault::Down);
    let guest = agent(&lab).image(Image::debian12().stock()).start();
    let failure = guest.wait_stage("install", "retrying");
    assert_eq!(failure["step"], "installing packages");
    assert!(
        failure["error"]
            .as_str()
            .unwrap()
            .contains(&lab.mirror().address()),
        "{failure}"
    );
    assert!(failure["retry_in"].is_u64(), "{failure}");
    // The download does not wait for the package manager.
    guest.wait_until("test -x /usr/local/bin/k3s");

    // Room for the indexes, but not for the larger packages.
    lab.mirror().set(Fault::CutAfter(400_000));
    lab.mirror().wait_hit();
    lab.mirror().set(Fault::Slow(2_000_000));
    wait_prepared(&guest);
    assert_packages_work(&guest);
    // Later kernels will bring their headers.
    guest.sh("dpkg --status linux-headers-lab-amd64");
}

#[test]
fn the_power_is_cut_while_dpkg_unpacks_and_while_it_configures() {
    let lab = lab_with("distro: debian13");
    // dpkg stops after it has noted each of these, once.
    let pause = "#!/bin/bash\nwhile read -r line; do\n  [[ $line =~ ^status:.(lvm2..half-installed|open-iscsi..half-configured) ]] || continue\n  \
        mkdir \"/var/paused-${line##* }\" 2>/dev/null && pkill -STOP -x dpkg\ndone\n";
    let guest = agent(&lab)
        .image(Image::debian13().stock())
        .file("/usr/local/sbin/pause-dpkg", pause)
        .file(
            "/etc/dpkg/dpkg.cfg.d/pause",
            "status-logger=/usr/local/sbin/pause-dpkg\n",
        )
        .start();
    for state in ["half-installed", "half-configured"] {
        guest.wait_until(&format!("test -d /var/paused-{state}"));
        guest.power_cut();
        guest.offline_sh("test -n \"$(ls $ROOT/var/lib/dpkg/updates)\"");
        guest.power_on();
    }
    wait_prepared(&guest);
    assert_packages_work(&guest);
}

#[test]
fn another_program_holds_the_dpkg_lock() {
    let lab = lab_with("distro: debian12");
    // Like unattended-upgrades, a real apt-get that takes its time.
    let hold = "apt-get update; systemd-run --unit upgrade apt-get -y -o DPkg::Pre-Invoke::='touch /run/held; \
        until [ -e /run/release ]; do sleep 0.2; done' install jq; until [ -e /run/held ]; do sleep 0.2; done";
    let guest = agent(&lab).before(LOSE_HEADERS).before(hold).start();
    guest.wait_until("grep -q 'Waiting for cache lock' /run/cozybake/log/install");
    assert_ne!(guest.status()["stages"][0]["state"], "done");
    guest.sh("touch /run/release");
    wait_prepared(&guest);
    assert_packages_work(&guest);
    guest.sh("jq --version");
}

/// The running kernel is ABI 1, the mirror has moved on to 2, and the profile's archive is on the
/// mirror's host.
fn agent_with_old_kernel(lab: &Lab) -> Machine<'_> {
    lab.publish("kernel", &kernel_repository(2));
    let profile = format!(
        "extends: debian12\narchives: ['{}/archive/{{date}},{{codename}}']",
        lab.mirror().url()
    );
    agent_with_profile(lab, "debian12", &profile)
        .before(LOSE_HEADERS)
        .before("touch --date 2024-05-06T07:08:09Z /var/lib/dpkg/info/linux-image-6.1.0-1-lab-amd64.list")
}

#[test]
fn headers_that_left_the_mirror_come_from_the_archive() {
    let lab = lab_with("distro: debian12");
    let archive = Recipe::new("apt-archive")
        .arg(cozybake_lab::signing_key())
        .arg(kernel_repository(1));
    lab.publish("archive/20240506T070809Z", &archive.arg("bookworm").build());
    let guest = agent_with_old_kernel(&lab).start();
    wait_prepared(&guest);
    assert_packages_work(&guest);
    assert_eq!(
        (guest.sh("uname -r").as_str(), boots(&guest)),
        ("6.1.0-1-lab-amd64", 1)
    );
    assert!(!guest.try_sh("grep -r archive/ /etc/apt/sources.list*").ok());
}

#[test]
fn headers_that_are_gone_cost_a_new_kernel_and_one_reboot() {
    let lab = lab_with("distro: debian12");
    // It stops after the stage, which the reboot ends.
    let witness = "systemd-run -p Before=cozybake@install.service -p RemainAfterExit=yes \
        -p 'ExecStop=sh -c \"cozybake-node status --brief >/var/at-shutdown\"' true";
    let guest = agent_with_old_kernel(&lab).before(witness).start();
    wait_prepared(&guest);
    assert_packages_work(&guest);
    assert_eq!(
        (guest.sh("uname -r").as_str(), boots(&guest)),
        ("6.1.0-2-lab-amd64", 2)
    );
    guest.sh("cat /var/at-shutdown; grep -E 'install (running|retrying)' /var/at-shutdown");
}

/// With stand-ins that depend on each other as Ubuntu's packages do.
#[test]
fn slow_a_stale_image_that_gets_a_newer_kernel_gets_its_headers() {
    let ubuntu = |abi: u32| {
        let packages = [
            format!("linux-image-virtual={abi};Depends: linux-image-{abi}-generic"),
            format!("linux-headers-virtual={abi};Depends: linux-headers-{abi}-generic"),
            format!("linux-image-extra-virtual={abi};Depends: linux-image-{abi}-generic"),
            format!("linux-image-{abi}-generic={abi}"),
            format!("linux-headers-{abi}-generic={abi}"),
        ];
        Recipe::new("empty-debs").args(packages).build()
    };
    let lab = lab_with("distro: debian12");
    lab.publish("kernel", &apt_repository(ubuntu(2)));
    let image = Image::debian12().with_debs(ubuntu(1), "linux-image-virtual linux-headers-virtual");
    let guest = agent(&lab).image(image).start();
    wait_prepared(&guest);
    guest.sh("dpkg --status linux-image-2-generic linux-headers-2-generic");
}

#[test]
fn status_tells_a_missing_name_server_route_and_address_apart() {
    let lab = lab_with("distro: debian12\nk3s: {url: 'http://files.invalid/k3s'}");
    let guest = agent(&lab).start();
    for (change, remedy) in [
        (":", "name servers"),
        (
            "systemctl mask --now systemd-networkd; ip route del default",
            "no default route",
        ),
        ("ip address flush eth0", "no address"),
    ] {
        guest.sh(change);
        guest.wait_until(&format!(
            "(cozybake-node status || :) | grep 'remedy: .*{remedy}'"
        ));
    }
}

#[test]
fn a_kernel_that_stays_without_headers_never_reboots_twice() {
    let lab = lab_with("distro: debian12");
    // As on a machine whose kernel comes from outside its disk.
    let guest = agent_with_profile(&lab, "debian12", "extends: debian12\narchives: []")
        .file("/boot/vmlinuz-9.9.9-custom", "")
        .start();
    let failure = wait_error(&guest, "install", "even after a reboot");
    assert!(
        failure["error"]
            .as_str()
            .unwrap()
            .contains("linux-headers-9.9.9-custom"),
        "{failure}"
    );
    assert_ne!(failure["remedy"], "");
    guest.reboot();
    wait_error(&guest, "install", "even after a reboot");
    assert_eq!(boots(&guest), 3);
}

#[test]
fn slow_a_member_starts_k3s_with_every_source_down_and_after_an_upgrade() {
    let lab = lab_with("distro: debian12\ncozystack: {create_package: false}");
    let nodes = [server(&lab).start(), agent(&lab).start()];
    nodes.iter().for_each(Guest::wait_done);
    let services = [lab.mirror(), lab.downloads(), lab.registry()];
    services
        .iter()
        .for_each(|service| service.set(Fault::HangAfter(0)));
    let requests = services.map(|service| service.requests());

    // The admin has moved to the next release, whose kernel has no headers yet.
    nodes[1].sh("sed -i 's/^VERSION_ID=.*/VERSION_ID=13/' /usr/lib/os-release; touch /boot/vmlinuz-6.12.0-1-lab-amd64");
    for node in &nodes {
        node.reboot();
        node.wait_done();
    }
    assert_eq!(services.map(|service| service.requests()), requests);
    assert!(super::notes(&nodes[1]).contains("has no headers"));
}
