# cozybake-node prepares this machine and brings it into its cluster. To see how far it has come:
#
#   cozybake-node status
#
# cozybake joins it from the parts that this machine needs, and its entry point is at the end.
# Names in lower case are local to a function. Those in upper case are shared, and come from
# node.env unless a part sets them.

# Only root can read the settings, and `status` does without them.
if [[ -r /etc/cozybake/node.env ]]; then
  # shellcheck source=/dev/null
  . /etc/cozybake/node.env
fi
export PATH=$PATH${BIN:+:$BIN} LC_ALL=C HOME=/root

# STATE is empty after each boot, and DATA stays.
STATE=/run/cozybake
DATA=/var/lib/cozybake
KERNEL=$(uname -r)

# Each stage adds its name to STAGES, and to COMMANDS the function that `cozybake-node NAME` runs.
# It names its unit in STAGE_UNITS unless that is cozybake@NAME.
STAGES=()
declare -A COMMANDS STAGE_UNITS

# Seconds since boot, because the wall clock may jump.
now() {
  local seconds
  IFS=. read -r seconds _ </proc/uptime
  echo "$seconds"
}

# Writes standard input to a file, which is either whole or absent after a power cut.
write_file() {
  local path=$1 mode=$2
  mkdir -p "${path%/*}/"
  # It may hold a secret.
  (umask 077 && cat >"$path.new")
  chmod "${mode:-644}" "$path.new"
  sync "$path.new"
  mv "$path.new" "$path"
}

# write_lines PATH LINE...
write_lines() {
  local path=$1
  printf '%s\n' "${@:2}" | write_file "$path"
}

is_active() {
  local unit=$1
  systemctl -q is-active "$unit"
}

# in_background NAME COMMAND...
# As a unit, so that the command outlives its caller and can be stopped whole.
in_background() {
  local name=$1
  systemd-run -q --collect --unit "cozybake-$name" "${@:2}"
}

stop_background() {
  local name=$1
  systemctl stop "cozybake-$name" 2>/dev/null || :
}

# Runs the functions that optional parts have added to a list, such as AFTER_HOST.
run_hooks() {
  local hook
  for hook in "$@"; do
    "$hook"
  done
}
