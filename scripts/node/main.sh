# The entry point.

if [[ $1 == status ]]; then
  show_status "$2"
elif [[ $1 == --help || $1 == -h ]]; then
  echo "$USAGE"
elif [[ $1 && ${COMMANDS[$1]} ]]; then
  # The command STAGE-watch carries on the record of STAGE.
  begin_stage "${1%-watch}"
  "${COMMANDS[$1]}"
else
  echo "$USAGE" >&2
  exit 2
fi
