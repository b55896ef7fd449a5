# What the first server can learn of its cluster's earlier life, beyond the servers in its file.

# Prints where each caller on etcd's port would serve the API. Nothing accepts their connections,
# so the kernel keeps the list. One that only hangs up leaves one byte in the queue.
list_callers() {
  ss -Htn sport = ":$PEER_PORT" | awk -F'[ :]+' '$2 > 1 {print $6 ":'"$API_PORT"'"}' | sort -u
}

# Runs as a unit until the decision is made. The etcd of a cluster that misses this server calls it
# at least every 3 s, in TLS under a CA that the first start made and this server lacks. So a
# caller is told from a port scanner by calling it back.
listen_for_cluster() {
  local server
  systemd-socket-activate -l "${NODE_IP:-0.0.0.0}:$PEER_PORT" sleep infinity &
  while sleep 4 && is_listening "$PEER_PORT"; do
    # It may be among the packages that are still to come.
    command -v curl >/dev/null || continue
    for server in "${ENDPOINTS[@]}" $(list_callers); do
      if engine_answers "$server"; then
        say_once "$SEEN" "$server" 'this cluster answers at '
        sync "$SEEN"
      fi
    done
    : >"$STATE/listened"
  done
}

keep_listening() {
  if ! is_active cozybake-listen; then
    rm -f "$STATE/listened"
    # Whoever stops the engine's unit to restore a snapshot needs the port.
    in_background listen -p "PartOf=$ENGINE_UNIT" "$BIN/cozybake-node" listen
  fi
}

# Beside the package manager, so that a first boot does not wait for it. The image's firewall would
# keep the callers out. The later stages repeat both, and report their errors.
listen_early() {
  (
    set_up_firewall
    keep_listening
  ) &>/dev/null &
}

# No setting overrides this: servers that have gone silent may still hold the cluster.
refuse_if_seen() {
  [[ -e $STATE/listened ]] || pending "listening on port $PEER_PORT"
  if [[ -e $SEEN ]]; then
    pending 'this cluster has run before' \
      'start its servers; to start afresh, turn them off and rebuild this one'
  fi
}

BEFORE_INSTALL+=(listen_early)
BEFORE_FOUNDING+=(refuse_if_seen)
COMMANDS[listen]=listen_for_cluster
