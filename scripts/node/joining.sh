# Finds the running cluster. PEERS lists the other servers, each as NAME=ADDRESS.

# A server that has never started says so on this port: "CA_HASH NAME NONCE".
FRESH_PORT=2380

# Decides to join a server of this cluster, and fails if none runs. They are tried in random order,
# so that one broken server is not chosen every time.
join_running_server() {
  local peer
  for peer in $(shuf -e "${PEERS[@]}"); do
    if engine_answers "${peer#*=}"; then
      engine_join "${peer#*=}"
      # This stays until the engine has been up once.
      touch "$DATA/joining"
      sync "$DATA"
      return
    fi
  done
  return 1
}

wait_for_server() {
  join_running_server || pending "no server of this cluster runs yet: ${PEERS[*]}"
}

EXPLAINERS=(engine_explain_join)
