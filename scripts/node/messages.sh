# What the journal and the console are told.

# A sed script that hides secrets. The engine adds the shape of its tokens.
MASKS='s#://[^/@ ]+@#://***@#g'

mask() {
  sed -E "$MASKS"
}

# Descriptor 3 is the journal, as a step's own output goes to its log. The console may be stalled.
say() {
  local message=$1
  timeout 2 tee /dev/console <<<"cozybake: $message" >&3 2>/dev/null || :
}

# Says a message unless the file of what has been said holds it.
say_once() {
  local said=$1 message=$2 prefix=$3
  grep -qsxF "$message" "$said" && return
  echo "$message" >>"$said"
  say "$prefix$message"
}

# A warning that `status` keeps showing.
note() {
  local warning=$1
  say_once "$STATE/notes" "$warning" 'warning: '
}
