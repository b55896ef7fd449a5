#!/bin/bash
# Runs in the guest of `cozybake image`, beside the node program and not as a part of it.
# Each line that it writes to the port is a word and a value, for src/deliver/image/report.rs.
set -Eeuo pipefail
shopt -s nullglob dotglob

# shellcheck source=/dev/null
. /etc/cozybake/node.env
DATA=/var/lib/cozybake
WORK=/run/cozybake-bake
# The install stage never gives up, so the bake does once the pause between tries has grown past this.
LONGEST_PAUSE=8

# report WORD: for each line of standard input.
report() { sed "s/^/$1 /" >/dev/virtio-ports/cozybake; }

give_up() {
  journalctl -b -o cat -n 15 -u cozybake@install.service -u cozybake-bake | report log || :
  report failed <<<"$1" || :
  systemctl poweroff --force --force
}

# The proxy settings may hold a password, so they never reach the disk.
read_seed() {
  mkdir -p "$WORK/seed" "$DATA/artifacts"
  mount -r /dev/disk/by-label/cidata "$WORK/seed"
  install -m600 "$WORK/seed/environment" "$WORK"
  install -m644 -t "$DATA/artifacts" "$WORK"/seed/bundle/*
  [[ ! -e $WORK/seed/containers-at ]] || cp "$WORK/seed/containers-at" "$WORK"
  umount "$WORK/seed"
}

# They are a tar file, so many MiB into the seed's disk. This comes after the install stage, which grows a root on LVM.
copy_containers() {
  [[ -e $WORK/containers-at ]] || return 0
  report containers <<<''
  mkdir -p "$DATA/images"
  dd if=/dev/disk/by-label/cidata bs=1M skip="$(<"$WORK/containers-at")" status=none | tar -xi -C "$DATA/images"
}

follow_install() {
  local record seen='' status
  while sleep 2; do
    record=$(cat /run/cozybake/install 2>/dev/null; systemctl is-active cozybake@install.service) || :
    [[ $record != "$seen" ]] || continue
    seen=$record
    status=$("$BIN/cozybake-node" status --json) || :
    report status <<<"$status"
    [[ $status =~ \"install\",\"state\":\"([a-z]+)\" ]]
    [[ ${BASH_REMATCH[1]} != 'done' ]] || return 0
    [[ $record != *failed ]] || give_up 'the install stage was killed'
    [[ ! $status =~ \"retry_in\":([0-9]+) ]] || ((BASH_REMATCH[1] <= LONGEST_PAUSE)) || give_up 'the install stage keeps failing'
  done
}

list_packages() {
  if [[ -e /var/lib/dpkg/status ]]; then
    dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\n' | sed -n 's/^installed //p'
  else
    rpm -qa --qf '%{NAME} %{EVR}\n'
  fi
}

# Services write their state as they stop, so sealing is the last act of the shutdown before disks are unmounted.
# No unit that starts before local-fs.target, such as multipathd, may be named: systemd would drop a job of that cycle.
seal_at_shutdown() {
  cp "$0" "$WORK/bake"
  systemd-run -q --unit cozybake-seal --remain-after-exit -p Type=oneshot -p DefaultDependencies=no \
    -p TimeoutStopSec=infinity -p Conflicts=shutdown.target -p After=local-fs.target \
    -p 'Before=shutdown.target sysinit.target network-pre.target auditd.service iscsid.service' \
    -p 'Before=systemd-random-seed.service systemd-journal-flush.service systemd-update-utmp.service' \
    -p "ExecStop=/bin/bash $WORK/bake seal" true
}

# While journald holds its file, the blocks are not freed, and it makes the file again once that is removed.
keep_journal_in_memory() {
  install -Dm644 <(printf '[Journal]\nStorage=volatile\n') /run/systemd/journald.conf.d/zz-cozybake.conf
  systemctl restart systemd-journald
}

install_stage() {
  read_seed
  # Before: when the stage reboots, this script is stopped first, and does not take that for a failure.
  systemd-run -q --no-block --unit cozybake@install.service --remain-after-exit -p Type=oneshot \
    -p Before=cozybake-bake.service -p "EnvironmentFile=$WORK/environment" "$BIN/cozybake-node" install
  follow_install
  copy_containers
  report kernel <<<"$(uname -r)"
  list_packages | report package
  cloud-init clean
  keep_journal_in_memory
  seal_at_shutdown
  systemctl poweroff --no-block
}

remove_identity() {
  # Empty and not absent: systemd then makes a new one without treating the boot as a first installation.
  : >/etc/machine-id
  [[ -L /var/lib/dbus/machine-id ]] || rm -f /var/lib/dbus/machine-id
  rm -f /etc/ssh/ssh_host_* /etc/{hostid,nvme/hostid,nvme/hostnqn,iscsi/initiatorname.iscsi}
  # Debian's iscsid makes a name only when the file asks for one; the others do when there is no file.
  if grep -qs GenerateName /usr/lib/open-iscsi/startup-checks.sh; then
    install -m600 <(echo GenerateName=yes) /etc/iscsi/initiatorname.iscsi
  fi
  rm -f /var/lib/systemd/{random-seed,credential.secret} /{boot/efi,boot,efi}/loader/random-seed
  # The key with which DKMS signs modules, and lists of this guest's disks.
  rm -f /var/lib/dkms/mok.* /var/lib/shim-signed/mok/MOK.* /etc/lvm/devices/system.devices /etc/multipath/{wwids,bindings}
}

remove_network() {
  local file
  for file in /etc/{netplan,network/interfaces.d,systemd/network,NetworkManager/system-connections}/* \
    /etc/sysconfig/network{,-scripts}/ifcfg-* /etc/udev/rules.d/70-persistent-net.rules; do
    if [[ $file == *cloud-init* || $file == *.rules ]] || grep -qs 'Created by cloud-init' "$file"; then rm -f "$file"; fi
  done
  rm -rf /var/lib/{dhcp,dhclient,dhcpcd,NetworkManager,wicked}/*
  # QEMU's name server.
  if [[ ! -L /etc/resolv.conf && -e /etc/resolv.conf ]]; then sed -i '/^nameserver 10\.0\.2\.3$/d' /etc/resolv.conf; fi
}

remove_traces() {
  rm -rf /etc/cozybake "$BIN/cozybake-node" /etc/profile.d/cozybake.sh "$DATA/rebooted" /etc/systemd/system/{,*/}cozybake*
  rm -rf /var/cache/apt/{,archives/}*.{deb,bin} /var/lib/apt/lists/*_* /var/cache/{dnf,libdnf5,zypp}/*
  rm -rf /var/log/journal/* /{,var/}tmp/*
  find /var/log -type f -exec truncate -s0 {} +
}

seal() {
  remove_identity
  remove_network
  remove_traces
  sync
  # Freed blocks then read as zeros, and stay out of the image. The firmware's partition may not take part.
  fstrim --all || :
  report sealed <<<''
}

trap 'give_up "the command \`$BASH_COMMAND\` failed"' ERR
case $1 in
  install) install_stage ;;
  seal) seal ;;
esac
