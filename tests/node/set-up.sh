#!/bin/bash
# Furnishes $ROOT. The program's PATH will be $ROOT/path alone, so it can reach no other command.
set -eu
cd "$ROOT"

real=(awk base64 bash cat chmod cut date dd echo grep gzip head install ln ls mkdir mv od openssl readlink
  realpath rm rmdir sed sha256sum shuf sort stat tail tar tee touch tr wc xargs)
faked=(apt-cache apt-get blkid curl df dnf dpkg dpkg-query firewall-cmd helm hostnamectl ip iptables
  journalctl k3s lsblk lvcreate lvmconfig lvmdevices lvs modprobe mount mountpoint pvcreate pvs
  restorecon rpm rpm-ostree selinuxenabled sleep swapoff swapon sync sysctl systemctl systemd-run
  timedatectl timeout transactional-update ufw umount uname update-ca-certificates vgchange
  vgcreate vgextend vgs wipefs zpool zypper apt-mark findmnt fsadm growpart lvm networkctl ss zfs
  systemd-socket-activate kubeadm ctr lvremove lvrename zvol_wait)

mkdir -p path fakes units dev proc/sys/net/ipv6 proc/sys/kernel/random var/lib/dpkg/updates
install -m755 fake.sh fake
mapfile -t tools < <(type -P "${real[@]}")
ln -s "${tools[@]}" path
for name in "${faked[@]}"; do
  ln fake "path/$name"
done

echo 100.00 >proc/uptime
echo 'MemTotal: 32000000 kB' >proc/meminfo
printf 'processor\t: %s\nvendor_id\t: GenuineIntel\nflags\t\t: sse2 sse4_2\n' 0 1 2 3 >proc/cpuinfo
echo 11111111-2222-3333-4444-555555555555 >proc/sys/kernel/random/uuid
: >calls
