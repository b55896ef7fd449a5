# A stage is a row of steps. Each step is repeated until it succeeds.
#
# A step's command runs in a subshell, where any failure ends it. Its output goes to
# /run/cozybake/log/STAGE, and the last line there is the error that `status` shows.

# The exit status of a step that only has to wait.
PENDING=75
# Seconds between the tries of such a step, and until its wait counts as an error (0 for never).
POLL_INTERVAL=.5
PATIENCE=0

# Ends a step with an error. The remedy follows it on the same line, after a unit separator.
die() {
  local error=$1 remedy=$2 exit_status=$3
  printf '%s\037%s\n' "${error//$'\n'/ }" "$remedy" >&2
  exit "${exit_status:-1}"
}

# Ends a step that only has to wait.
pending() {
  local reason=$1 remedy=$2
  die "$reason" "$remedy" "$PENDING"
}

# Writes what `status` reads, and says it if it is news.
record() {
  local state=$1 step=$2 error=$3 remedy=$4 pause=$5
  printf '%s\n' "$state" "$STAGE_STARTED" "$(now)" "$step" "$error" "$pause" "$remedy" \
    >"$STATE/$STAGE.new"
  mv "$STATE/$STAGE.new" "$STATE/$STAGE"
  say_once "$LOG.said" \
    "$STAGE $state${step:+: $step}${error:+: $error}${remedy:+ (remedy: $remedy)}"
}

# Runs a command once. Never call this, or `step`, in a condition: bash would ignore `set -e`.
attempt() {
  (
    set -eo pipefail
    "$@"
  ) >"$LOG" 2>&1
}

last_logged_line() {
  grep . "$LOG" | tail -n1 | mask
}

step_has_lasted() {
  local seconds=$1
  (($(now) - STEP_STARTED >= seconds))
}

has_patience() {
  ((PATIENCE == 0)) || ! step_has_lasted "$PATIENCE"
}

# step DESCRIPTION COMMAND...
step() {
  local description=$1 result error remedy for_network last_error pause=1
  STEP_STARTED=$(now)
  record running "$description"
  while true; do
    attempt "${@:2}"
    result=$?
    ((result == 0)) && return
    IFS=$'\037' read -r error remedy < <(last_logged_line)
    error=${error:-exit status $result}

    if ((result == PENDING)) && has_patience; then
      record waiting "$description" "$error" "$remedy"
      sleep "$POLL_INTERVAL"
    else
      # The journal gets the output that led to an error once, and not at each try. Its last
      # line is left to `record`.
      if [[ $error != "$last_error" ]]; then
        tail -n20 "$LOG" | head -n-1 | mask
      fi
      last_error=$error
      for_network=$(network_remedy)
      if [[ $for_network ]]; then
        remedy=$for_network${remedy:+; $remedy}
      fi
      record retrying "$description" "$error" "$remedy" "$pause"
      sleep "$pause"
      pause=$((pause < 15 ? pause * 2 : 30))
    fi
  done
}

# optional_step DESCRIPTION WARNING COMMAND...
# One try, whose failure is only a warning.
optional_step() {
  local description=$1 warning=$2 result error
  record running "$description"
  attempt "${@:3}"
  result=$?
  ((result == 0)) && return
  IFS=$'\037' read -r error _ < <(last_logged_line)
  note "$warning: ${error:-exit status $result}"
}

# Until a stage is done, its start and what it has said outlive the process: an engine that the
# cluster refuses runs its stage again every few seconds. The start is the first line of LOG.said.
begin_stage() {
  STAGE=$1
  LOG=$STATE/log/$STAGE
  mkdir -p "$STATE/log" "$DATA"
  chmod 700 "$STATE/log"
  exec 3>&1
  [[ -e $LOG.said ]] || now >"$LOG.said"
  read -r STAGE_STARTED <"$LOG.said"
}

# Waits for an earlier stage, and runs it again if it was killed. This stage is pending until then.
require_stage() {
  local stage=$1
  grep -qsx 'done' "$STATE/$stage" && return
  until systemctl start "cozybake@$stage"; do
    sleep 5
  done
  STAGE_STARTED=$(now)
}

finish() {
  record 'done'
  rm "$LOG.said"
}
