"""A stand-in for a switch's trunk ports, since the host's kernel may have no VLANs.

It joins the bridge `trunk` to the lab's network, which is both the native VLAN and VLAN 100 there. A machine is answered
in the way that it last spoke. Each megabyte that goes out tagged prints a line.
"""
import fcntl
import os
import select
import struct
import subprocess

TAG = b"\x81\x00\x00\x64"
TUNSETIFF, IFF_TAP_NO_PI = 0x400454CA, 0x1002


def port(name, bridge):
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TAP_NO_PI))
    subprocess.run(["ip", "link", "set", name, "master", bridge, "up"], check=True)
    return tap


machines, lab = port("to-machines", "trunk"), port("to-lab", "br0")
speaks_tagged, tagged_bytes = {}, 0
print("ready", flush=True)
while True:
    for tap in select.select([machines, lab], [], [])[0]:
        frame = os.read(tap, 2048)
        if tap == machines:
            is_tagged = speaks_tagged[frame[6:12]] = frame[12:16] == TAG
            os.write(lab, frame[:12] + frame[16:] if is_tagged else frame)
            continue
        is_tagged = speaks_tagged.get(frame[:6])
        if is_tagged is not True:
            os.write(machines, frame)
        if is_tagged is not False:
            os.write(machines, frame[:12] + TAG + frame[12:])
            tagged_bytes += len(frame)
            if tagged_bytes >= 1 << 20:
                tagged_bytes = 0
                print("a megabyte", flush=True)
