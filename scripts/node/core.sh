# Steps, retries and the record that `status` reads.
#
# cozybake joins the files in this folder that a node needs, and drops comments and indentation: so no
# here-documents and no strings of several lines. Upper-case names that no file sets come from node.env.
# A step runs in a subshell, so its variables need no `local`. Every byte counts against AWS's 16 KiB.

# shellcheck source=/dev/null
[[ ! -r /etc/cozybake/node.env ]] || . /etc/cozybake/node.env
export PATH=$PATH${BIN:+:$BIN} LC_ALL=C HOME=/root
STATE=/run/cozybake
DATA=/var/lib/cozybake
KERNEL=$(uname -r)
PENDING=75
poll=.5

# Seconds since boot, because the wall clock may jump.
now() { IFS=. read -r up _ </proc/uptime && echo "$up"; }

mask() { sed -E 's#://[^/@ ]+@#://***@#g; s/K10[0-9a-f]{64}[^ "]*/***/g'; }

# To the journal (descriptor 3, as a step's own output is captured) and the console, which may be stalled.
say() { timeout 2 tee /dev/console <<<"cozybake: $*" >&3 2>/dev/null || :; }

# say_once FILE LINE [PREFIX]: the file holds what has been said.
say_once() {
  grep -qsxF "$2" "$1" && return
  echo "$2" >>"$1"
  say "$3$2"
}

# A warning that `status` keeps showing.
note() { say_once "$STATE/notes" "$1" 'warning: '; }

# Ends a step: die ERROR [REMEDY]
die() {
  printf '%s\037%s\n' "${1//$'\n'/ }" "$2"
  exit "${3:-1}"
}

# Ends a step that only has to wait: pending REASON [REMEDY]
pending() { die "$1" "$2" "$PENDING"; }

# record STATE [SECONDS_TO_RETRY]
record() {
  printf '%s\n' "$1" "$started" "$(now)" "$step" "$error" "$2" "$remedy" >"$STATE/$stage.new"
  mv "$STATE/$stage.new" "$STATE/$stage"
  say_once "$said" "$stage $1${step:+: $step}${error:+: $error}${remedy:+ (remedy: $remedy)}"
}

# Runs a command once, and sets result, error and remedy. Never call it in a condition: bash would ignore `set -e`.
attempt() {
  (
    set -eo pipefail
    "$@"
  ) >"$STATE/log/$stage" 2>&1
  result=$? error='' remedy=''
  ((result)) || return 0
  IFS=$'\037' read -r error remedy < <(grep . "$STATE/log/$stage" | tail -n1 | mask)
  error=${error:-exit status $result}
}

# step DESCRIPTION COMMAND...: repeats until it succeeds. A wait longer than $patience seconds counts as an error.
step() {
  local delay=1 since logged
  step=$1 since=$(now)
  record running
  while :; do
    attempt "${@:2}"
    ((result)) || return 0
    if ((result == PENDING && (!patience || $(now) - since < patience))); then
      record waiting
      sleep "$poll"
    else
      [[ $error == "$logged" ]] || tail -n20 "$STATE/log/$stage" | head -n-1 | mask
      logged=$error
      record retrying "$delay"
      sleep "$delay"
      delay=$((delay < 15 ? delay * 2 : 30))
    fi
  done
}

finish() {
  step=''
  record 'done'
  rm "$said"
}

# Waits for an earlier stage, and runs it again if it was killed. This stage is pending until then.
require_stage() {
  grep -qsx 'done' "$STATE/$1" && return
  until systemctl start "cozybake@$1"; do sleep 5; done
  started=$(now)
}

# in_background NAME COMMAND...: as a unit, so that it outlives the caller and can be stopped whole.
in_background() { systemd-run -q --collect --unit "cozybake-$1" "${@:2}"; }

stop_background() { systemctl stop "cozybake-$1" 2>/dev/null || :; }

# A file is either whole or absent after a power cut.
write_file() {
  mkdir -p "${1%/*}/"
  (umask 077 && cat >"$1.new")
  chmod "${2:-644}" "$1.new"
  sync "$1.new"
  mv "$1.new" "$1"
}

write_lines() { printf '%s\n' "${@:2}" | write_file "$1"; }

is_active() { systemctl -q is-active "$1"; }

# Runs the functions that optional files have added to a list.
run_hooks() {
  local hook
  for hook; do "$hook"; done
}
