//! How fast an image is written, and what serving it costs.

use std::sync::Barrier;
use std::{io, thread};

use cozybake_lab::{BootDisk, Guest, Hardware, Image, Lab};

use super::{cozybake, image, serve, settings, small_image};

const URL: &str = "http://10.0.0.1:8080";
const MAC: &str = "52:54:00:12:34:56";

fn cluster(lab: &Lab) {
    lab.cluster(&format!(
        "distro: debian12
provider: metal
network: {{prefix: 24, gateway: 10.0.0.1}}
nodes: [{{name: one, role: server, ip: 10.0.0.10, mac: '{MAC}', install_disk: virtio-target}}]
{}",
        settings(lab)
    ));
}

/// Fetches the machine's boot files, and returns the URLs of the image's pieces.
fn fetch_boot_files(lab: &Lab) -> Vec<String> {
    let pieces = lab.sh(&format!(
        "curl -fsS {URL}/machine/{MAC}.ipxe | grep -o 'http://[^ ]*' | xargs -n 1 curl -fsSO
         zcat job.initrd | cpio -i --quiet --to-stdout cozybake/job | grep -oE ' [0-9a-f]{{64}}$'"
    ));
    let url = |name| format!("{URL}/deploy/{name}");
    pieces.split_whitespace().map(url).collect()
}

fn peak_megabytes(lab: &Lab) -> u32 {
    let peak = lab.sh("awk '/VmHWM/ { print int($2 * 1024 / 1e6) }' /proc/$(cat pid)/status");
    peak.parse().unwrap()
}

/// Each with as many connections as the deploy system ever has.
#[test]
fn slow_fifty_machines_stream_at_once() {
    let lab = Lab::new();
    cluster(&lab);
    small_image(&lab, "image.raw", "debian");
    // The first to run would also make the deploy system.
    serve(&lab, "--image image.raw").stop();
    lab.sh("touch image.raw");
    serve(&lab, "--image image.raw");
    let pieces = fetch_boot_files(&lab);
    lab.inside(|| {
        let client = reqwest::blocking::Client::builder().no_proxy();
        let client = client.timeout(None).build().unwrap();
        let all_open = Barrier::new(50 * 8);
        let stream = |worker: usize| {
            let get = |url| client.get(url).send().unwrap().error_for_status().unwrap();
            let answers: Vec<_> = pieces.iter().skip(worker).step_by(8).collect();
            all_open.wait();
            let read = |url| io::copy(&mut get(url), &mut io::sink()).unwrap();
            answers.into_iter().map(read).sum::<u64>()
        };
        let bytes: u64 = thread::scope(|scope| {
            let start = |number: usize| scope.spawn(move || stream(number % 8));
            let threads: Vec<_> = (0..50 * 8).map(start).collect();
            threads.into_iter().map(|it| it.join().unwrap()).sum()
        });
        assert!(bytes > 50 * (20 << 20));
    });
    let peak = peak_megabytes(&lab);
    println!("the server's peak was {peak} MB");
    assert!(peak < 200);
}

#[test]
fn slow_what_debian_and_qemu_img_do_not_vouch_for_is_refused() {
    let lab = Lab::new();
    cluster(&lab);
    small_image(&lab, "image.raw", "debian");
    let export = "serve --export out --url http://10.0.0.1 --image";
    lab.sh("qemu-img convert -O qcow2 image.raw cut.qcow2; truncate -s -1M cut.qcow2");
    let ran = lab.try_sh(&format!("{} {export} cut.qcow2", cozybake()));
    assert!(
        ran.code == 2 && ran.stderr.contains("damaged or cut off"),
        "{ran}"
    );

    lab.sh(&format!(
        "curl -fsS {}/deploy/dists/trixie/InRelease | sed 's/^Label: Debian/Label: Other/' |
         install -D /dev/stdin changed/dists/trixie/InRelease",
        lab.mirror().url()
    ));
    lab.publish("deploy", &lab.path("changed"));
    let ran = lab.try_sh(&format!("cozybake {export} image.raw"));
    assert!(
        ran.code == 1 && ran.stderr.contains("is not signed by"),
        "{ran}"
    );
}

/// The deploy system on one processor, with this initrd and a blank disk.
fn boot(lab: &Lab, initrd: &str, mac: &str) -> Guest {
    lab.sh(&format!("qemu-img create -f qcow2 {initrd}.qcow2 40G"));
    let [kernel, initrd] = ["kernel", initrd].map(|name| lab.path(name).display().to_string());
    // The host need not store the zeros.
    let disk = format!(
        "if=none,id=target,cache=unsafe,discard=unmap,detect-zeroes=unmap,file={initrd}.qcow2"
    );
    let args = [
        ["-kernel", &kernel],
        ["-initrd", &initrd],
        [
            "-append",
            "quiet printk.devkmsg=on console=ttyS0 mitigations=off",
        ],
        ["-drive", &disk],
        ["-device", "virtio-blk-pci,drive=target,serial=target"],
    ];
    let hardware = Hardware {
        boot_disk: BootDisk::Blank(1),
        qemu_args: args.concat().into_iter().map(String::from).collect(),
        ..Hardware::default()
    };
    let machine = lab.machine("one").nic().mac(mac).no_seed();
    machine.vm(hardware).start()
}

/// Between two lines on the console, by the guest's own clock.
fn seconds(guest: &Guest, from: &str, to: &str) -> f64 {
    guest.wait_console(to);
    guest.power_cut();
    let console = guest.console();
    let [from, to] = [from, to].map(|text| {
        let line = console.lines().find(|line| line.contains(text)).unwrap();
        let (stamp, _) = line.rsplit_once('[').unwrap().1.split_once(']').unwrap();
        stamp.trim().parse::<f64>().unwrap()
    });
    to - from
}

/// Both guests run at once, so that they meet the same machine.
#[test]
#[ignore = "a benchmark"]
fn benchmark_beside_curl_and_dd() {
    let lab = Lab::new();
    cluster(&lab);
    let image = image().display().to_string();
    serve(&lab, &format!("--image {image}"));
    fetch_boot_files(&lab);
    lab.sh(&format!("qemu-img convert -O raw {image} image.raw"));
    lab.publish("image.raw", &lab.path("image.raw"));
    lab.write(
        "peer/cozybake/job",
        format!(
            "set -e; ip link set eth0 up; ip address add 10.0.0.11/24 dev eth0; echo started
             curl -fsS {}/image.raw | dd of=/dev/disk/by-id/virtio-target bs=4M iflag=fullblock oflag=direct conv=fsync
             echo finished",
            lab.mirror().url()
        ),
    );
    lab.sh(&format!(
        "chroot {root} ldd /usr/bin/curl | awk '$3 ~ /^\\// {{ print \"usr\" $3 }}' |
            xargs tar -C {root} -ch usr/bin/curl | tar -C peer -x
         cat initrd job.initrd >ours
         (cat ours; cd peer; find . | cpio -o -H newc --quiet | gzip -1) >theirs",
        root = Image::debian13().root().display()
    ));
    let ours = boot(&lab, "ours", MAC);
    let theirs = boot(&lab, "theirs", "52:54:00:00:00:11");
    let ours = seconds(&ours, "writing the image to", "is installed");
    println!(
        "serve --image: {ours:.0} s, with a peak of {} MB",
        peak_megabytes(&lab)
    );
    println!(
        "curl | dd: {:.0} s",
        seconds(&theirs, "] started", "] finished")
    );
}
