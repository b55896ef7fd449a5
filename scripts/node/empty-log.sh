# A power cut in etcd's first moments leaves a log that names no member, on which etcd waits for
# ever. A first server that has never seen its cluster run loses nothing by founding again.

# Such a log is all zeros after its header of at most 80 bytes. An entry would cover byte 128.
discard_empty_log() {
  local member bytes
  member=$(engine_etcd_member)
  bytes=$(od -An -j128 -N8 -tx8 "$member"/wal/*-0000000000000000.wal 2>/dev/null) || :
  if [[ $bytes == ' 0000000000000000' && ! -e $SEEN ]]; then
    rm -r "$member"
  fi
}

BEFORE_ENGINE+=(discard_empty_log)
