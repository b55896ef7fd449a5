# A first server that restores the snapshot RESTORE where it would have founded. Each place in PLACES
# supplies three functions:
#
#   LIST[PLACE]             prints the names of its snapshots
#   FETCH[PLACE] NAME       copies one to SEALED
#   RENAME[PLACE] NAME NEW

declare -A LIST FETCH RENAME

DATABASE=$DATA/restore.db
# Holds the name of the snapshot in DATABASE.
FETCHED=$STATE/fetched
# Exists while the engine's data may be half restored.
RESTORING=$DATA/restoring

# etcd ends a snapshot with the SHA-256 of the rest.
is_whole() {
  local digest
  digest=$(tail -c32 "$DATABASE" | od -An -v -tx1 | tr -d ' \n')
  [[ $(head -c-32 "$DATABASE" | sha256sum) == "$digest "* ]]
}

# Writes FETCHED if the snapshot is whole. A failure to read or write ends the step, as it says
# nothing about the snapshot.
try_snapshot() {
  local name=$1 place=$2
  local damaged="$name in the $place is damaged, or has another key"
  if [[ -e $FETCHED ]] || grep -qsxF "$damaged" "$STATE/notes"; then
    return
  fi
  record running "fetching $name from the $place"
  "${FETCH[$place]}" "$name"
  { cipher -d <"$SEALED" | gzip -dq || :; } | write_file "$DATABASE" 600
  if is_whole; then
    echo "$name" >"$FETCHED"
  else
    note "$damaged"
  fi
}

# The latest is known only once every place has answered. For a name, one is enough.
fetch_snapshot() {
  local place names name offer offers=() newest
  for place in "${PLACES[@]}"; do
    names=$("${LIST[$place]}")
    for name in $names; do
      offers+=("$name/$place")
      if [[ $name == "$RESTORE" ]]; then
        try_snapshot "$name" "$place"
      fi
    done
    [[ -e $FETCHED ]] && return
  done
  if [[ $RESTORE == latest ]]; then
    for offer in $(printf '%s\n' "${offers[@]}" | sort -r); do
      try_snapshot "${offer%/*}" "${offer#*/}"
    done
    [[ -e $FETCHED ]] && return
  fi
  newest=$(printf '%s\n' "${offers[@]%/*}" | sort -u | tail -n4 | xargs)
  if [[ " ${offers[*]}" == *" $RESTORE-again"* ]]; then
    die "$RESTORE has been restored before; the newest are: $newest" \
      "render with --restore latest, or $RESTORE-again, and rebuild this one"
  fi
  die "found no whole snapshot for --restore $RESTORE; the newest are: ${newest:-none}" \
    'render with another name, or with the secrets and backup.s3 of that cluster, and rebuild this one'
}

# `latest` holds for as long as the file is kept, and the cluster may have gained servers since,
# which nobody has asked. etcd keeps its members in the database, as JSON.
# shellcheck disable=SC2013 # One word for each line.
refuse_if_servers_unknown() {
  local address unknown=() tolerated=0
  for address in $(grep -aoE '\{"id":[0-9]+,"peerURLs":\["https://[0-9.]+' "$DATABASE" |
    sed 's#.*/##' | sort -u); do
    [[ " $NODE_IP ${PEERS[*]#*=} " == *" $address "* ]] || unknown+=("$address")
  done
  # A lone server without an `ip` may have had another.
  if [[ $FINDS_ADDRESS ]]; then
    tolerated=1
  fi
  if ((${#unknown[@]} > tolerated)); then
    die "the latest snapshot has servers that this file does not name: ${unknown[*]}" \
      "render from today's cluster file; if they are gone for good, with --restore $(<"$FETCHED")"
  fi
}

discard_half_restored() {
  if [[ -e $RESTORING ]]; then
    engine_discard_data
    sync
    rm "$RESTORING"
  fi
}

# The last of the checks before founding, after which the engine starts on the restored data.
restore_snapshot() {
  if [[ ! -e $FETCHED ]]; then
    fetch_snapshot
    # That may have taken long, so the servers are asked again.
    pending "fetched $(<"$FETCHED")"
  fi
  if [[ $RESTORE == latest ]]; then
    refuse_if_servers_unknown
  fi
  record running "restoring $(<"$FETCHED")"
  stop_background listen
  write_lines "$RESTORING" ''
  trap discard_half_restored EXIT
  engine_restore "$DATABASE"
  sync
  rm "$RESTORING"
  sync "$DATA"
  mv "$FETCHED" "$STATE/restored"
}

# A name works once. Otherwise this file would roll the cluster back at its next loss.
rename_restored() {
  local place=$1 names
  names=$("${LIST[$place]}")
  if grep -qx "$RESTORE" <<<"$names"; then
    "${RENAME[$place]}" "$RESTORE" "$RESTORE-again"
  fi
}

finish_restoring() {
  local place
  rm -f "$DATABASE" "$FETCHED"
  [[ -e $STATE/restored ]] || return 0
  note "restored $(<"$STATE/restored"); what was in volumes is not part of it"
  rm "$STATE/restored"
  [[ $RESTORE != latest ]] || return 0
  for place in "${PLACES[@]}"; do
    optional_step "renaming $RESTORE" "$RESTORE keeps its name in the $place" rename_restored "$place"
  done
}

BEFORE_ENGINE+=(discard_half_restored)
BEFORE_FOUNDING+=(restore_snapshot)
AFTER_DECISION+=(finish_restoring)
