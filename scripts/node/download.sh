# Downloads. They resume where they stopped, and are always verified.

download() {
  curl -fsSL --connect-timeout 15 --speed-limit 1024 --speed-time 30 "$@"
}

has_digest() {
  local file=$1 digest=$2
  [[ -e $file && $(sha256sum <"$file") == "$digest "* ]]
}

# Leaves a file with this SHA-256, or ends the step. A file that is there already is kept.
fetch() {
  local file=$1 digest=$2 url=$3
  has_digest "$file" "$digest" && return
  download --create-dirs -C - -o "$file" "$url" || {
    # Start afresh only if the server refuses the request (22), or the range in it (33).
    case $? in
      22 | 33) rm -f "$file" ;;
    esac
    # curl's own error is the last line of this step's log.
    die "cannot download $url: $(tail -n1 "$LOG")"
  }
  has_digest "$file" "$digest" && return
  rm "$file"
  die "wrong SHA-256 for $url" 'check the mirror and the sha256 setting'
}
