//! `--image`, with a stand-in for Debian's archive whose files hold their own paths.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Command;

use cozybake::for_tests::{Document, Sha256};
use flate2::read::GzDecoder;
use lzma_rust2::{XzOptions, XzWriter};
use serde_json::Value;

use super::sources::site;
use super::{A1, NODES, OLD, S1, Server, edit};
use crate::common::{Project, assert_has};

const MIB: usize = 1 << 20;
const DRIVERS: &str = "bnxt_en.ko i40e.ko igb.ko.xz megaraid_sas.ko mpt3sas.ko.zst tg3.ko";

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut writer = XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap();
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

/// An ELF file with two sections: the names, and `.modinfo`.
fn module(info: &str) -> Vec<u8> {
    let names = b"\0.modinfo\0";
    let mut elf = vec![0; 3 * 64];
    for (at, value) in [(0x28, 64), (0x3c, 2), (88, 192), (96, names.len())] {
        elf[at] = value as u8;
    }
    for (at, value) in [(128, 1), (152, 192 + names.len()), (160, info.len())] {
        elf[at] = value as u8;
    }
    xz(&[&elf, &names[..], info.as_bytes()].concat())
}

type Files = Vec<(String, Vec<u8>)>;

fn deb(files: &Files) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    let member = |name: &str, bytes: &[u8]| {
        let header = format!("{name:48}{:<10}`\n", bytes.len());
        [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
    };
    let data = member("data.tar.xz", &xz(&tar.into_inner().unwrap()));
    [
        b"!<arch>\n".to_vec(),
        member("control.tar.xz", b"odd"),
        data,
    ]
    .concat()
}

fn packages() -> BTreeMap<String, Files> {
    let recipe = Document::parse(None, include_str!("../../../images/deploy.yaml"));
    let recipe: Value = recipe.and_then(|it| it.decode()).ok().unwrap();
    let mut packages = BTreeMap::<_, Files>::new();
    let mut add = |package: &str, path: &str, bytes: &[u8]| {
        let files = packages.entry(package.into()).or_default();
        files.push((path.into(), bytes.into()));
    };
    for (package, starts) in recipe["files"].as_object().unwrap() {
        for start in starts.as_array().unwrap() {
            add(package, &format!("{}x", start.as_str().unwrap()), b"");
        }
    }
    for place in recipe["loaders"]["amd64"].as_object().unwrap().values() {
        let [package, path] = [0, 1].map(|at| place[at].as_str().unwrap());
        // ISOLINUX is patched with its own place on the medium.
        add(package, path, format!("{path:200}").as_bytes());
    }
    add("linux-image-amd64", "usr/share/doc/x", b"");
    add("linux-image-1", "boot/vmlinuz-1", b"the kernel");
    for (path, info) in [
        ("drivers/scsi/raid-card", "alias=pci:v1*\0depends=b-c,a\0"),
        ("lib/b-c", "depends=a\0"),
        ("lib/a", "depends=\0"),
        ("sound/snd", "alias=pci:v2*\0depends=a\0"),
    ] {
        let path = format!("usr/lib/modules/1/kernel/{path}.ko.xz");
        add("linux-image-1", &path, &module(info));
    }
    add("libone", "usr/lib/libone.so.1", b"");
    add("libtwo", "usr/lib/libtwo.so.2", b"");
    packages
}

/// Its `InRelease` has no signature, so the cluster file names its digest.
pub fn with_archive(settings: &str) -> (Project, tokio::runtime::Runtime) {
    let project = Project::new("");
    let (url, runtime) = site(&project);
    let mut index = String::new();
    for (name, files) in packages() {
        let depends = match name.as_str() {
            "linux-image-amd64" => "Depends: linux-image-1 (= 1)\n",
            "busybox" => "Pre-Depends: debconf, libone (>= 1) | libother\n",
            "libone" => "Depends: libtwo:any\n",
            _ => "",
        };
        let deb = deb(&files);
        let digest = Sha256::of(&deb);
        index += &format!("Package: {name}\n{depends}Filename: {name}.deb\nSHA256: {digest}\n\n");
        project.write(&format!("vendor/{name}.deb"), deb);
    }
    let mut release = String::from("SHA256:\n");
    for (component, index) in [
        ("main", xz(index.as_bytes())),
        ("non-free-firmware", xz(b"")),
    ] {
        let path = format!("{component}/binary-amd64/Packages.xz");
        release += &format!(" {} 1 {path}\n", Sha256::of(&index));
        project.write(&format!("vendor/dists/trixie/{path}"), index);
    }
    project.write("vendor/dists/trixie/InRelease", &release);
    let deploy = format!("{{source: '{url}', sha256: {}}}", Sha256::of(release));
    let head = "distro: debian12\nprovider: metal";
    let text = format!("{head}\ninstallers: {{deploy: {deploy}}}\n{settings}{NODES}");
    project
        .write("cozybake.yaml", text)
        .write("disk.raw", image(DRIVERS));
    (project, runtime)
}

/// 24 MiB with one partition, which has data at both its ends and across a piece's greatest length.
fn image(text: &str) -> Vec<u8> {
    let mut disk = vec![0; 24 * MIB];
    disk[0] = 0xeb;
    disk[450] = 0x83;
    disk[454..458].copy_from_slice(&2048_u32.to_le_bytes());
    disk[458..462].copy_from_slice(&(23 * 2048_u32).to_le_bytes());
    disk[510..512].copy_from_slice(&[0x55, 0xaa]);
    disk[MIB..][..text.len()].copy_from_slice(text.as_bytes());
    for mib in (2..19).chain([23]) {
        disk[(mib + 1) * MIB - 1] = mib as u8;
    }
    disk
}

fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

fn unpack(initrd: &[u8]) -> BTreeMap<String, String> {
    let (archive, mut files) = (gunzip(initrd), BTreeMap::new());
    let mut rest = &archive[..];
    loop {
        let (mut member, mut bytes) = (cpio::NewcReader::new(rest).unwrap(), Vec::new());
        if member.entry().is_trailer() {
            return files;
        }
        member.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes).into();
        files.insert(member.entry().name().into(), text);
        rest = member.finish().unwrap();
    }
}

fn command(project: &Project, args: &str) -> Command {
    let mut command = project.command(args);
    command.env("XDG_CACHE_HOME", project.path("cache"));
    command.env("NO_PROXY", "*");
    command
}

/// What it says, if it ends with this code.
#[track_caller]
fn said(project: &Project, args: &str, code: i32) -> String {
    let output = command(project, args).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into();
    assert_eq!(output.status.code(), Some(code), "{args}: {said}");
    said
}

#[track_caller]
fn export(project: &Project, images: &str, code: i32) -> String {
    fs::remove_dir_all(project.path("out")).ok();
    let args = format!("serve --export out --url http://10.0.0.2 {images}");
    said(project, &args, code)
}

/// The second initrd that the export's boot script names.
fn job_files(project: &Project, script: &str) -> BTreeMap<String, String> {
    let script = project.read(&format!("out{script}"));
    let (_, rest) = script.split_once("--name job http://10.0.0.2").unwrap();
    unpack(&project.read_bytes(&format!("out{}", rest.lines().next().unwrap())))
}

/// What the job's list of pieces makes of a used disk.
fn written(project: &Project) -> Vec<u8> {
    let job = &job_files(project, S1)["cozybake/job"];
    let list = job.lines().skip_while(|line| !line.contains("$PIECES"));
    let mut disk = vec![0xff; 24 * MIB];
    for line in list.skip(1).take_while(|line| *line != "END") {
        let words: Vec<_> = line.split(' ').collect();
        let [start, length] = [0, 1].map(|at| words[at].parse::<usize>().unwrap());
        if words[2] == "zeros" {
            disk[start..][..length].fill(0);
            continue;
        }
        let piece = project.read_bytes(&format!("out/deploy/{}", words[2]));
        assert_eq!(Sha256::of(&piece).as_str(), words[2]);
        disk[start..][..length].copy_from_slice(&gunzip(&piece));
    }
    assert!(job.contains(&format!("\n{} {} zeros\n", 19 * MIB, 4 * MIB)));
    disk
}

fn cached(project: &Project, kind: &str) -> Vec<PathBuf> {
    let list = |folder: PathBuf| folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let subjects = list(project.path(&format!("cache/cozybake/{kind}")));
    subjects.flat_map(list).collect()
}

#[test]
fn the_pieces_make_the_image_and_follow_its_changes() {
    let (project, _archive) = with_archive("");
    let first = export(&project, "--image disk.raw", 0);
    assert!(first.contains("packing") && !first.contains("lacks drivers"));
    assert!(written(&project) == image(DRIVERS));
    assert!(!export(&project, "--image Debian-12=disk.raw", 0).contains("packing"));

    fs::write(cached(&project, "images")[0].join("layout.json"), "").unwrap();
    assert_has(&export(&project, "--image disk.raw", 0), &["packing"]);

    let for_clouds = image("megaraid_sas.ko mpt3sas.ko");
    project.write("disk.raw", &for_clouds);
    assert_has(
        &export(&project, "--image disk.raw", 0),
        &[
            "lacks drivers of real machines: bnxt_en, i40e, igb, tg3",
            "`genericcloud`",
        ],
    );
    assert!(written(&project) == for_clouds);
    fs::rename(project.path("disk.raw"), project.path("moved.raw")).unwrap();
    export(&project, "--image moved.raw", 0);
    assert_eq!(cached(&project, "images").len(), 1);
}

#[test]
fn the_deploy_system_is_verified_made_once_and_holds_what_is_needed() {
    let (project, _archive) = with_archive("");
    for (path, fault) in [
        ("dists/trixie/InRelease", "does not have the `sha256`"),
        (
            "dists/trixie/main/binary-amd64/Packages.xz",
            "wrong checksum",
        ),
        ("libtwo.deb", "wrong checksum"),
    ] {
        let path = format!("vendor/{path}");
        let right = project.read_bytes(&path);
        project.write(&path, "tampered");
        assert_has(&export(&project, "--image disk.raw", 1), &[fault]);
        project.write(&path, right);
    }
    export(&project, "--image disk.raw", 0);
    fs::write(cached(&project, "deploy")[0].join("kernel"), "damaged").unwrap();
    export(&project, "--image disk.raw", 0);
    fs::rename(project.path("vendor"), project.path("away")).unwrap();
    export(&project, "--image disk.raw", 0);

    assert_eq!(project.read("out/deploy/kernel"), "the kernel");
    let files = unpack(&project.read_bytes("out/deploy/initrd"));
    assert!(files.contains_key("usr/lib/libtwo.so.2"));
    assert!(!files.keys().any(|path| path.contains("sound")));
    assert_eq!(
        files["usr/lib/modules/1/modules.alias"],
        "alias pci:v1* raid_card\n"
    );
    assert_has(
        &files["usr/lib/modules/1/modules.dep"],
        &["kernel/drivers/scsi/raid-card.ko.xz: kernel/lib/b-c.ko.xz kernel/lib/a.ko.xz\n"],
    );

    fs::rename(project.path("away"), project.path("vendor")).unwrap();
    let digest = Sha256::of(project.read("vendor/dists/trixie/InRelease"));
    edit(&project, &format!(", sha256: {digest}"), "");
    assert_has(
        &export(&project, "--image disk.raw", 1),
        &["is not signed by Debian's release key"],
    );
}

#[test]
fn only_the_seed_holds_secrets_and_the_job_has_the_declared_network() {
    let (project, _archive) = with_archive("");
    let network = "network: {ethernets: {eno1: {}, b: {match: {name: 'enp*'}}},
        bonds: {bond0: {interfaces: [eno1, b], mtu: 9000, parameters: {mode: 802.3ad, lacp-rate: fast}}},
        vlans: {v: {id: 7, link: bond0, addresses: [10.0.0.20/24], routes: [{to: default, via: 10.0.0.1}]}}}";
    edit(&project, "/dev/sda", &format!("/dev/sda, {network}"));
    export(&project, "--image disk.raw", 0);
    let files = job_files(&project, A1);
    let script = &files["cozybake/declared-network"];
    let variable = |value: &str| {
        let name = script.lines().find_map(|line| line.strip_suffix(value));
        format!("\"${}\"", name.unwrap())
    };
    let [card, bond, vlan] = ["=$(cards_named eno1)", "=bond0", "=v"].map(variable);
    let steps = [
        format!("set_option {bond} bonding/mode 802.3ad"),
        format!("set_option {bond} bonding/lacp_rate fast"),
        format!("add_members {bond} {card}"),
        format!("set_links {bond} mtu 9000"),
        format!("add_vlan {vlan} {bond} 7"),
        format!("ip address add 10.0.0.20/24 dev {vlan}"),
        format!("ip route add 0.0.0.0/0 dev {vlan} via 10.0.0.1"),
    ];
    let places = steps.map(|step| script.find(&step).expect(script));
    assert!(places.is_sorted(), "{script}");

    let secrets = project.read("cozybake.secrets.yaml");
    let words = secrets.lines().filter_map(|line| line.rsplit(' ').next());
    let words: Vec<_> = words.filter(|word| word.len() >= 32).collect();
    assert!(!words.is_empty());
    for text in files.values() {
        assert!(!words.iter().any(|word| text.contains(word)));
    }
}

#[test]
fn serve_answers_grub_shows_progress_and_withdraws_the_seed() {
    let (project, _archive) = with_archive("");
    let mut server = Server::start_with(&project, "--image disk.raw");
    let (grub, folder) = ("/machine/52:54:00:00:00:0a.cfg", server.folder(S1).unwrap());
    assert_has(
        &server.get(grub),
        &[
            "/deploy/initrd' '(http,",
            &format!("{folder}/job.initrd'\nboot"),
            "BOOTIF=01-52-54",
        ],
    );
    let config = project.read("cozybake.dnsmasq.conf");
    let tftp = config.lines().find_map(|it| it.strip_prefix("tftp-root="));
    let loader = |name| fs::read_to_string(format!("{}/{name}", tftp.unwrap())).unwrap();
    assert_has(&config, &["X86-64_EFI,\"cozybake\",shim.efi"]);
    assert_has(&loader("grubx64.efi"), &["grubnetx64.efi.signed"]);
    assert_has(&loader("grub/grub.cfg"), &[&server.address]);

    let seed = format!("{folder}/user-data");
    assert_eq!(server.get(&seed), project.ok("render --node s1"));
    let news = hex::encode(format!("a\x1b[2J\nb{}", "c".repeat(1000)));
    assert_eq!(
        server.status("POST", &format!("{folder}/failed={news}")),
        200
    );
    server.said(&format!("s1: stopped; a[2Jb{}\n", "c".repeat(293)));
    assert_eq!(server.status("POST", "/node/s1/wrong/progress=61"), 404);
    server.report(S1, &format!("installed={OLD}"));
    assert_eq!(server.status("GET", &seed), 404);
    assert!(!server.get(grub).contains("linux"));
}

#[test]
fn each_medium_has_its_own_seed_and_can_be_made_again() {
    let (project, _archive) = with_archive("");
    edit(&project, "00:0c\"", "00:0c\", install_disk: /dev/sda");
    let make = "iso --installer --image disk.raw --all -o media";
    said(&project, make, 0);
    let first = project.read_bytes("media/a1.iso");
    said(&project, make, 0);
    assert!(project.read_bytes("media/a1.iso") == first);
    assert_has(
        &project.ok("inspect media/a1.iso"),
        &["labelled COZYBAKE", "deploy/kernel", "local-hostname: a1"],
    );
    let over_the_image = "iso --installer --image disk.raw --node a1 -o disk.raw";
    said(&project, over_the_image, 2);
    assert!(project.read_bytes("disk.raw") == image(DRIVERS));
}

#[test]
fn wrong_images_are_refused_before_anything_is_downloaded() {
    let (project, _archive) = with_archive("");
    let whole = image(DRIVERS);
    project.write("cut.raw", &whole[..20 * MIB]);
    project.write("bare.raw", [&[0], &whole[1..]].concat());
    project.write("other.raw", &whole);
    project.write("other.raw.manifest", "cozybake 1\ndistro rocky9 amd64\n");
    project.write("changed.raw", &whole);
    project.write(
        "changed.raw.sha256",
        format!("{}  changed.raw\n", Sha256::of("")),
    );
    for (images, message) in [
        ("gone.raw", "there is no file gone.raw"),
        ("cut.raw", "it is cut off"),
        ("bare.raw", "neither a BIOS boot loader nor"),
        ("other.raw", "baked from rocky9"),
        ("changed.raw", "does not match changed.raw.sha256"),
        ("rocky9=disk.raw", "no machine runs `rocky9`"),
        ("disk.raw --image debian12=cut.raw", "two images"),
    ] {
        assert_has(
            &export(&project, &format!("--image {images}"), 2),
            &[message],
        );
    }
    edit(&project, "/dev/sda", "/dev/sda, distro: rocky9");
    for (images, message) in [
        ("disk.raw", "several distros"),
        ("debian12=disk.raw", "add `--image rocky9=FILE`"),
    ] {
        assert_has(
            &export(&project, &format!("--image {images}"), 2),
            &[message],
        );
    }
    assert_has(
        &said(&project, "serve --reinstall s1 --image disk.raw", 2),
        &["`--listen`"],
    );
    assert!(!project.path("cache/cozybake/downloads").exists());
}
