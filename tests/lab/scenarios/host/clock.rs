//! A wrong clock, which only a virtual machine can have.

use super::{agent, lab_with, notes, server, wait_error, wait_prepared};
use cozybake_lab::{Hardware, Image, LAB_IP};
use std::net::UdpSocket;
use std::thread;
use std::time::{Duration, SystemTime};

const FROM_1900_TO_1970: Duration = Duration::from_secs(2_208_988_800);

/// Answers SNTP (RFC 4330) with this machine's time, until nobody has asked for ten minutes.
fn serve_time(socket: &UdpSocket) {
    socket
        .set_read_timeout(Some(Duration::from_secs(600)))
        .unwrap();
    let mut request = [0; 48];
    while let Ok((_, client)) = socket.recv_from(&mut request) {
        let since_1900 = SystemTime::UNIX_EPOCH.elapsed().unwrap() + FROM_1900_TO_1970;
        let now = (((since_1900.as_nanos() << 32) / 1_000_000_000) as u64).to_be_bytes();
        let version_4_server_of_stratum_1 = [
            0x24, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, b'L', b'O', b'C', b'L',
        ];
        let reply = [
            &version_4_server_of_stratum_1[..],
            &now,
            &request[40..],
            &now,
            &now,
        ]
        .concat();
        socket.send_to(&reply, client).unwrap();
    }
}

#[test]
fn slow_a_clock_that_is_years_behind_is_named_and_then_set() {
    let lab = lab_with(&format!(
        "distro: debian12\ncozystack: {{create_package: false}}\nhost: {{ntp_servers: ['{LAB_IP}']}}"
    ));
    // As after a flat battery. systemd moves the clock on to the day it was built, and no further.
    let hardware = Hardware {
        qemu_args: vec!["-rtc".into(), "base=2010-01-01".into()],
        ..Hardware::default()
    };
    let guest = agent(&lab)
        .image(Image::debian12().with("systemd-timesyncd"))
        .vm(hardware)
        .before("rm -f /var/lib/systemd/timesync/clock; dpkg --remove linux-headers-{cloud-amd64,$(uname -r)}")
        .start();
    wait_error(&guest, "install", "not valid yet");

    let socket = lab.inside(|| UdpSocket::bind((LAB_IP, 123)).unwrap());
    thread::spawn(move || serve_time(&socket));
    wait_prepared(&guest);
    let server = server(&lab).start();
    guest.wait_done();
    server.wait_until("kubectl get node agent");
    assert!(!notes(&guest).contains("clock"), "{}", notes(&guest));
    let seconds = guest.status()["stages"][0]["seconds"].as_u64().unwrap();
    assert!(
        seconds < 86_400,
        "the jump of the clock counts as {seconds} s of work"
    );
}
