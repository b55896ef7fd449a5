#!/bin/bash
# Every command of a fake machine that is not a plain tool for text and files. It notes the call,
# and does what the test wrote in $ROOT/fakes/NAME, or else what a healthy machine would.

name=${0##*/}
echo "$name $*" >>"$ROOT/calls"
if [[ -e $ROOT/fakes/$name ]]; then
  # It goes on to the usual answer unless it exits.
  # shellcheck source=/dev/null
  . "$ROOT/fakes/$name"
fi

# A URL is a file under $ROOT/web.
serve() {
  local options=$1 output url
  while (($# > 0)); do
    case $1 in
      -o) output=$2 ;;
      --config) url=$ROOT/web/$(tee "$ROOT/curl-config" | sed -n 's#^url.*://\(.*\)"#\1#p') ;;
      http*://*) url=$ROOT/web/${1#*://} ;;
      file://*) url=${1#file://} ;;
    esac
    shift
  done
  if [[ ! -e $url ]]; then
    [[ $options == *S* ]] && echo 'curl: (22) not found' >&2
    exit 22
  fi
  # A folder stands for its index.
  [[ -d $url ]] && url+=index
  if [[ $output ]]; then
    mkdir -p "${output%/*}"
    exec >"$output"
  fi
  cat "$url"
}

# Only the machine's clock moves. When the test's time is up, the stage is stopped: it has a
# process group of its own.
pass_time() {
  local seconds=${1/#.*/1} now
  IFS=. read -r now _ <"$ROOT/proc/uptime"
  if [[ $seconds == infinity ]] || ((now + seconds > STOP_AT)); then
    kill -KILL 0
  fi
  echo "$((now + seconds)).00" >"$ROOT/proc/uptime"
}

case "$name $*" in
  curl*) serve "$@" ;;
  sleep*) pass_time "$1" ;;
  'timeout -v '*) exec "${@:3}" ;;
  timeout*) exec "${@:2}" ;;
  'uname -r') echo 6.1.0-1-amd64 ;;
  'uname -m') echo x86_64 ;;
  df*) echo 99000000 ;;
  timedatectl*) printf 'CanNTP=yes\nNTP=yes\nNTPSynchronized=yes\n' ;;
  'ip -4 -o address show to '*) echo "2: eth0 inet ${6%/*}/24" ;;
  'ip -4 route') printf '%s\n' 'default via 10.0.0.1 dev eth0' '10.0.0.0/24 dev eth0' ;;
  'ss -Hlt '*) echo LISTEN ;;
  'systemd-run '*' cozybake-listen '*) touch "$ROOT/run/cozybake/listened" ;;
  'systemctl is-active '*) echo active ;;
  'systemctl -q is-'*) [[ -e $ROOT/units/$3 ]] ;;
  lvmconfig*) grep -om1 '^devices { global_filter.*]' "$ROOT/etc/lvm/lvmlocal.conf" ;;
  'iptables -w -t '*' -C '* | selinuxenabled* | vgs* | lvs* | 'zpool list '* | 'zfs list '*) exit 1 ;;
esac
