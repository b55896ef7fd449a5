# The loader's one stage: it fetches the rest of this machine's files, and starts their units.
# The payload's name is its digest. Both are credentials, so no message or command line holds them.

PAYLOAD_FILE=$DATA/payload
# Holds the digest of the payload that was unpacked.
PAYLOAD_RECORD=$DATA/payload.sha256

if [[ -r /etc/cozybake/payload.env ]]; then
  # shellcheck source=/dev/null
  . /etc/cozybake/payload.env
  export http_proxy https_proxy no_proxy
fi

# What curl reads in place of arguments, which any user could see.
payload_request() {
  if [[ $PAYLOAD_URL == s3://* ]]; then
    s3_request "$PAYLOAD_URL"
  else
    echo "url = \"$PAYLOAD_URL\""
  fi
}

fetch_payload() {
  local request failure
  if has_digest "$PAYLOAD_FILE" "$PAYLOAD_SHA256"; then
    return
  fi
  if ! command -v curl; then
    die 'this image has no curl' 'add curl to the packages of your cloud-config'
  fi
  request=$(payload_request)
  umask 077
  if ! failure=$(download --globoff --config - -o "$PAYLOAD_FILE" <<<"$request" 2>&1); then
    die "cannot download the payload: ${failure%%$'\n'*}" \
      'check that it is uploaded, and that this machine may read it'
  fi
  if ! has_digest "$PAYLOAD_FILE" "$PAYLOAD_SHA256"; then
    rm -f "$PAYLOAD_FILE"
    die 'the payload has the wrong SHA-256' 'upload it again, unchanged'
  fi
}

# Reads base64 on standard input. As cloud-init would, it follows links.
unpack_file() {
  local path=$1 mode=$2
  path=$(realpath -m "$path")
  # Its complaint about a closed pipe would hide the real error.
  base64 -d 2>/dev/null | write_file "$path" "$mode"
  if command -v restorecon; then
    restorecon "$path"
  fi
}

# A line is `file MODE PATH`, followed by a line of base64, or `unit NAME`.
unpack_payload() {
  local kind rest content units=()
  while read -r kind rest; do
    case $kind in
      file)
        read -r content
        unpack_file "${rest#* }" "${rest%% *}" <<<"$content"
        ;;
      unit) units+=("$rest") ;;
    esac
  done <"$PAYLOAD_FILE"
  systemctl enable "${units[@]}"
  sync
  systemctl start --no-block "${units[@]}"
  write_file "$PAYLOAD_RECORD" 600 <<<"$PAYLOAD_SHA256"
  rm "$PAYLOAD_FILE"
}

stage_payload() {
  if [[ -e $PAYLOAD_RECORD && $(<"$PAYLOAD_RECORD") == "$PAYLOAD_SHA256" ]]; then
    return
  fi
  # The loader answers `status` until the payload brings the whole program.
  if [[ ! -e $BIN/cozybake-node ]]; then
    write_file "$BIN/cozybake-node" 755 <"$0"
  fi
  show_status_at_login
  run_hooks "${BEFORE_INSTALL[@]}"
  step 'fetching the payload' fetch_payload
  step 'unpacking the payload' unpack_payload
  finish
}

STAGES+=(payload)
COMMANDS[payload]=stage_payload
