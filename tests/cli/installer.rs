//! Installer answers, as `iso --installer` and `serve --export` write them.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use hadris_fs::sync::Volume;
use hadris_fs::{MountOptions, OpenOptions};
use hadris_iso::sync::IsoFs;
use hadris_storage::host::FileDevice;
use serde_json::Value;

use crate::common::{Machine, Project, assert_has};
use cozybake::for_tests::Document;
use cozybake::for_tests::profile::Format;

const NODE: &str = "nodes: [{name: s1, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:01', install_disk: nvme-one}]";
const DISK: &str = "/dev/disk/by-id/nvme-one";
/// Lines that end a section, a here-document or a script in one answer file or another.
const AWKWARD: &str = "write_files: [{path: /x, content: \"%end\\nEND-OF-FILE\\nEND-OF-SCRIPT\\n]]>\\n$(reboot) {{ x }} \\\\\\n\"}]";

fn project(distro: &str, more: &str) -> Project {
    Project::new(&format!(
        "distro: {distro}\nprovider: metal\n{NODE}\n{more}"
    ))
}

pub fn on_volume(project: &Project, name: &str) -> String {
    let iso = IsoFs::mount(
        FileDevice::open(project.path("a.iso")).unwrap(),
        MountOptions::new(),
    )
    .unwrap();
    let mut text = String::new();
    Volume::new(iso)
        .open(format!("/{name}").as_str(), OpenOptions::new().read())
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    text
}

/// The script with the seed, wherever this distro's answers keep it.
fn finish_script(project: &Project, distro: &str) -> String {
    if distro.starts_with("ubuntu") {
        let config: Value = Document::parse(None, &on_volume(project, "user-data"))
            .unwrap()
            .decode()
            .unwrap();
        return config["write_files"][1]["content"].as_str().unwrap().into();
    }
    let is_suse = ["leap15", "sles15", "tumbleweed"].contains(&distro);
    on_volume(
        project,
        if is_suse {
            "autoinst.xml"
        } else if distro.starts_with("debian") {
            "setup"
        } else {
            "ks.cfg"
        },
    )
}

/// What answers let the guard erase. They must call it.
#[track_caller]
pub fn order_in(answers: &str) -> Option<String> {
    let (_, rest) = answers.split_once(r#"sh "$guard" "$disk" "#).unwrap();
    let (order, _) = rest.split_once(')').unwrap();
    Some(order.to_owned()).filter(|order| order != "''")
}

fn seed_file(script: &str, name: &str) -> String {
    let lines = script
        .lines()
        .skip_while(|line| !line.contains(&format!("/{name} <<")))
        .skip(1);
    let encoded: String = lines.take_while(|line| *line != "END-OF-FILE").collect();
    String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
}

#[test]
fn every_installer_leaves_exactly_what_render_writes() {
    for distro in crate::common::distros(Format::CloudInit) {
        let project = project(
            &distro,
            "cloud_config: [own.yaml]\nnetwork: {prefix: 24, gateway: 10.0.0.1}",
        );
        project
            .write("own.yaml", AWKWARD)
            .ok("iso --installer -o a.iso");
        project.ok("render --all -o out");
        let script = finish_script(&project, &distro);
        for name in ["user-data", "meta-data", "network-config"] {
            assert_eq!(
                seed_file(&script, name),
                project.read(&format!("out/s1/{name}")),
                "{distro}"
            );
        }
        assert!(!script.contains("$(reboot)"), "{distro}");
    }
}

#[test]
fn the_last_script_leaves_no_swap_and_no_secret_that_others_can_read() {
    let project = project(
        "ubuntu2404",
        "proxy: {url: 'http://site:hunter2@proxy:3128'}",
    );
    project.ok("iso --installer -o a.iso");
    let proxy = "target/etc/apt/apt.conf.d/90curtin-aptproxy";
    project.write(proxy, "hunter2").write(
        "target/etc/fstab",
        "/dev/a / ext4\n/swap.img none swap sw\n",
    );
    let mode = |path: &str| {
        fs::metadata(project.path(path))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    fs::set_permissions(project.path(proxy), fs::Permissions::from_mode(0o644)).unwrap();

    let script = finish_script(&project, "ubuntu2404");
    assert_has(&script, &["\ncd /target\n"]);
    project.write("finish", script.replace("\ncd /target\n", "\ncd target\n"));
    assert!(
        Command::new("sh")
            .arg("finish")
            .current_dir(project.path(""))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        [proxy, "target/var/lib/cloud/seed/nocloud/user-data"].map(mode),
        [0o600; 2]
    );
    assert_eq!(project.read("target/etc/fstab"), "/dev/a / ext4\n");
}

#[test]
fn each_medium_has_its_installers_label_says_how_to_boot_and_ends_in_a_power_off() {
    for (distro, label, advice, file, ending) in [
        (
            "rocky10",
            "OEMDRV",
            "no kernel argument",
            "ks.cfg",
            "\npoweroff\n",
        ),
        (
            "ubuntu2404",
            "cidata",
            "arguments: autoinstall console=ttyS0",
            "user-data",
            "shutdown: poweroff",
        ),
        (
            "debian13",
            "OEMDRV",
            "sh /mnt/setup",
            "preseed.cfg",
            "exit/poweroff boolean true",
        ),
        (
            "leap15",
            "OEMDRV",
            "autoyast=label://OEMDRV/autoinst.xml",
            "autoinst.xml",
            ">true</halt>",
        ),
    ] {
        let project = project(
            distro,
            if label == "cidata" {
                "installers: {ubuntu2404: {kernel_args: [console=ttyS0]}}"
            } else {
                ""
            },
        );
        assert_has(
            &String::from_utf8(project.run("iso --installer -o a.iso").stderr).unwrap(),
            &[advice, "powers off"],
        );
        let iso = fs::read(project.path("a.iso")).unwrap();
        assert_eq!(iso[32_808..32_840].trim_ascii_end(), label.as_bytes());
        assert_has(&on_volume(&project, file), &[ending]);
        assert!(project.bytes("iso --installer") == iso);
    }
}

#[test]
fn there_is_no_default_disk() {
    let project = Project::four_nodes("");
    assert_has(
        &project.refused("iso --installer --all -o out"),
        &["cozybake.yaml:4:", "`server-1` has no `install_disk`"],
    );
    assert_has(
        &Project::empty().refused("iso --installer --distro debian12 -o a.iso"),
        &["no `install_disk`"],
    );
}

#[test]
fn installers_that_read_no_volume_name_what_works() {
    for (distro, remedy) in [
        ("flatcar", "cozybake serve"),
        ("fcos", "--embed"),
        ("microos", "disk image"),
    ] {
        assert_has(
            &project(distro, "").refused("iso --installer -o a.iso"),
            &[remedy],
        );
    }
}

#[test]
fn answers_name_one_disk_or_none_until_the_script_has_found_it() {
    for (distro, file, disk) in [
        ("alma9", "ks.cfg", DISK),
        ("sles15", "autoinst.xml", DISK),
        ("debian12", "preseed.cfg", "/dev/cozybake-no-disk"),
    ] {
        let project = project(distro, "");
        project.ok("iso --installer -o a.iso");
        let text = on_volume(&project, file);
        let words = text
            .split([' ', '\n', '=', '<', '>', ';', '"'])
            .filter(|word| word.starts_with("/dev/"));
        let disks: Vec<_> = words
            .filter(|word| !word.contains('$') && !word.starts_with("/dev/null"))
            .filter(|word| {
                ![
                    "/dev/console",
                    "/dev/disk/by-id",
                    "/dev/mapper/cozybake-guard",
                ]
                .contains(word)
            })
            .collect();
        assert!(
            disks.len() >= 2 && disks.iter().all(|named| *named == disk),
            "{disks:?}"
        );
    }
}

#[test]
fn the_proxy_reaches_the_answers_and_its_password_no_boot_script() {
    let proxy = "proxy: {url: 'http://proxy:3128', username: me, password: 'se cret'}";
    for (distro, files) in [
        ("rocky9", ""),
        ("debian12", ""),
        ("ubuntu2404", ", image: k"),
        ("flatcar", ""),
    ] {
        let project = project(
            distro,
            &format!("{proxy}\ninstallers: {{{distro}: {{kernel: k, initrd: k{files}}}}}"),
        );
        project
            .write("k", "")
            .ok("serve --export out --url http://10.0.0.2");
        let holds = |folder| {
            let files = project
                .tree()
                .into_iter()
                .filter(|(path, _)| path.starts_with(project.path(folder)));
            files
                .map(|(_, bytes)| String::from_utf8(bytes).unwrap().replace("%%", "%"))
                .any(|text| text.contains("me:se%20cret@proxy"))
        };
        assert_eq!(
            (holds("out/node"), holds("out/machine")),
            (true, false),
            "{distro}"
        );
    }
}

#[test]
fn every_installer_asks_the_guard_and_has_no_order_unless_one_is_given() {
    let guard = include_str!("../../templates/installer/guard.sh");
    let script_in = |project: &Project, file: &str| match file {
        "user-data" => {
            let config: Value = Document::parse(None, &on_volume(project, file))
                .unwrap()
                .decode()
                .unwrap();
            config["write_files"][0]["content"].as_str().unwrap().into()
        }
        _ => on_volume(project, file),
    };
    for (distro, file) in [
        ("rocky10", "ks.cfg"),
        ("debian13", "setup"),
        ("ubuntu2404", "user-data"),
        ("leap15", "autoinst.xml"),
    ] {
        let project = project(distro, "");
        project.ok("iso --installer -o a.iso");
        let script = script_in(&project, file);
        assert!(script.contains(guard), "{distro}");
        assert_eq!(order_in(&script), None);
        project.ok("iso --installer --reinstall s1=0123456789ab -o a.iso");
        assert_eq!(
            order_in(&script_in(&project, file)).unwrap(),
            "0123456789ab"
        );
    }
    for (distro, image) in [("flatcar", ""), ("fcos", ", image: k")] {
        let files = format!("installers: {{{distro}: {{kernel: k, initrd: k{image}}}}}");
        let project = project(distro, &files);
        project
            .write("k", "")
            .ok("serve --export out --url http://h");
        let tree = project.tree();
        let (_, live) = tree
            .iter()
            .find(|(path, _)| path.ends_with("live.ign"))
            .unwrap();
        let live = Machine::from(live);
        let script = live
            .0
            .answers
            .iter()
            .find(|file| file.path.ends_with("/disk"));
        let script = str::from_utf8(&script.unwrap().bytes).unwrap();
        assert!(script.contains(guard), "{distro}");
        assert_eq!(order_in(script), None);
    }
}

#[test]
fn an_order_on_a_medium_names_its_node_and_an_installation() {
    let project = Project::four_nodes("");
    for (order, message) in [
        ("server-1", "server-1=ID"),
        ("server-2=0123456789ab", "the order for `server-2`"),
    ] {
        let call = format!("iso --installer --node server-1 --reinstall {order} -o a.iso");
        assert_has(&project.refused(&call), &[message]);
    }
}

#[test]
fn debian_gets_curl_which_the_node_needs_before_its_packages() {
    let project = project("debian12", "");
    project.ok("iso --installer -o a.iso");
    let preseed = on_volume(&project, "preseed.cfg");
    let packages = preseed.lines().find(|line| line.contains("pkgsel/include"));
    assert_has(packages.unwrap(), &[" curl ", " ca-certificates "]);
}
