//! Each way for a bake to end, and that only a finished one leaves anything.

use cozybake_lab::{Fault, Lab};

use super::{bake_command, lab_with, stock};

/// A small disk that has a boot signature and no system, in `base.raw` and on the mirror.
fn lab_with_an_empty_base() -> Lab {
    let lab = Lab::new();
    lab.cluster("distro: debian12");
    lab.sh("mkdir out; seq 300000 >base.raw; truncate -s 1G base.raw; echo 'label: dos' | sfdisk -q base.raw");
    lab.sh("qemu-img convert -O qcow2 base.raw base.qcow2; sha256sum base.qcow2 >SHA256SUMS");
    ["base.qcow2", "SHA256SUMS"]
        .iter()
        .for_each(|name| lab.publish(name, &lab.path(name)));
    lab
}

/// `command` runs with `out` as a file system of this size. Returns its error.
#[track_caller]
fn fails_cleanly(lab: &Lab, size: &str, command: &str) -> String {
    let script = format!(
        "mkdir -p out; mount -t tmpfs -o size={size} out out\n{command} -o out/node.qcow2; echo $?"
    );
    lab.write(
        "failing",
        script + "\nfind out ~/.cache/cozybake/partial -type f -o -name '.cozybake*' 2>/dev/null",
    );
    let ran = lab.try_sh("unshare --mount bash failing");
    assert_eq!(ran.stdout, "1\n", "{ran}");
    eprintln!("{}", ran.stderr);
    ran.stderr
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} are not all in:\n{text}"
    );
}

#[test]
fn a_corrupt_download_and_a_changed_checksum_are_errors() {
    let lab = lab_with_an_empty_base();
    let bake = format!(
        "cozybake image --emulate --timeout 0 --base {0}/base.qcow2 --checksum {0}/SHA256SUMS",
        lab.mirror().url()
    );
    lab.sh("cp base.qcow2 whole; echo damage | dd of=base.qcow2 bs=1 seek=999999 conv=notrunc");
    assert_has(
        &fails_cleanly(&lab, "1g", &bake),
        &["base.qcow2: wrong checksum", "was not kept"],
    );
    assert_eq!(
        lab.sh("ls ~/.cache/cozybake/downloads | wc -l"),
        "2",
        "only k3s and Helm"
    );

    lab.sh("mv whole base.qcow2");
    lab.mirror().set(Fault::CutAfter(500_000));
    assert_has(
        &fails_cleanly(&lab, "1g", &bake),
        &["booting the base image", "not finished after 0 minutes"],
    );

    // The cached copy no longer counts.
    lab.sh("echo \"$(sha256sum <base.raw | cut -c -64)  base.qcow2\" >SHA256SUMS");
    assert_has(
        &fails_cleanly(&lab, "1g", &bake),
        &["base.qcow2: wrong checksum"],
    );
    let local = format!(
        "cozybake image --base base.qcow2 --checksum {}/SHA256SUMS",
        lab.mirror().url()
    );
    assert_has(
        &fails_cleanly(&lab, "1g", &local),
        &["wrong checksum for base.qcow2"],
    );
}

#[test]
fn a_full_disk_before_the_boot_is_an_error() {
    let lab = lab_with_an_empty_base();
    for cache in ["XDG_CACHE_HOME=$PWD/out", ""] {
        let error = fails_cleanly(
            &lab,
            "100k",
            &format!("{cache} cozybake image --emulate --base base.qcow2"),
        );
        assert_has(&error, &["writing ", "No space left on device"]);
    }
}

#[test]
fn a_file_that_is_no_disk_is_refused() {
    let ran = lab_with_an_empty_base()
        .try_sh("gzip -1 base.qcow2; cozybake image --base base.qcow2.gz -o out/node.qcow2");
    assert!(
        ran.code == 2 && ran.stderr.contains("base.qcow2.gz is not a disk image"),
        "{ran}"
    );
}

#[test]
fn a_signal_ends_qemu_and_removes_the_scratch_files() {
    lab_with_an_empty_base().sh(
        r#"cozybake image --emulate --base base.raw -o out/node.qcow2 2>said & bake=$!
        until qemu=$(pgrep -P $bake qemu-system); do kill -0 $bake; sleep 0.1; done
        kill $bake; wait $bake || grep interrupted said
        [[ ! -e /proc/$qemu && ! $(ls -A out) ]]"#,
    );
}

/// With a stand-in for QEMU that has no KVM, changes nothing and reports success.
#[test]
fn every_format_holds_the_guests_disk() {
    let lab = lab_with_an_empty_base();
    lab.write(
        "bin/qemu-system-x86_64",
        "#!/bin/bash\n[[ $* =~ accel\\ tcg.*path=([^ ]*/report) ]] && printf '%s\\n' booted 'package a 1' sealed >${BASH_REMATCH[1]}",
    );
    for (ending, format) in [
        ("qcow2", "qcow2"),
        ("raw", "raw"),
        ("vmdk", "vmdk"),
        ("vhd", "vpc"),
    ] {
        let info = lab.sh(&format!(
            "chmod +x bin/*; PATH=bin:$PATH cozybake image --base base.qcow2 --size 2 -o 'out/a, b:c.{ending}'
            cd out; file=./$(echo *.{ending}); qemu-img compare -F {format} ../base.raw \"$file\"; grep -x 'package a 1' \"$file.manifest\"
            (($(du -m \"$file\" | cut -f1) < 8)); qemu-img info -f {format} \"$file\"; [[ {ending} == raw ]] || sha256sum -c \"$file.sha256\""
        ));
        assert_has(&info, &["Images are identical", "2147483648 bytes"]);
    }
}

#[test]
fn slow_a_disk_that_fills_under_the_guest_is_an_error() {
    let lab = lab_with("");
    let seed = lab.sh(&format!(
        "du -cmL {}/{{k3s,helm/*v4*}} | tail -n1 | cut -f1",
        lab.downloads_folder().display()
    ));
    let size = format!("{}m", seed.parse::<u32>().unwrap() + 3);
    let error = fails_cleanly(
        &lab,
        &size,
        &bake_command(&stock().disk().display().to_string()),
    );
    assert_has(
        &error,
        &["writing the guest's disk", "No space left on device"],
    );
}

#[test]
fn slow_a_failed_bake_shows_the_guests_last_error() {
    let lab = lab_with("host: {packages: [no-such-package]}");
    let error = fails_cleanly(
        &lab,
        "4g",
        &bake_command(&stock().disk().display().to_string()),
    );
    assert_has(
        error.split_once("error: ").unwrap().1,
        &["installing packages", "no-such-package"],
    );
}
