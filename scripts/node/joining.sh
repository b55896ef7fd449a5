# Finds the running cluster. PEERS lists the other servers, each as NAME=ADDRESS.

# The port on which etcd's members call each other. A server that has never started says so there:
# "CA_HASH NAME NONCE", and then the fingerprint of its pool if that is old.
PEER_PORT=2380

# Exists once this machine has seen its cluster run. The first server lists there, as HOST:PORT,
# the endpoints and callers that showed the CA.
SEEN=$DATA/seen

ask_server() {
  curl -sk --noproxy '*' -m4 "$@"
}

# Prints the fingerprint of this machine's pool, if an earlier installation made it.
old_pool() {
  cat "$DATA/pool-made" 2>/dev/null
}

# Two servers that join through each other wait for ever, so the other one must have joined. A
# server with data needs only the cluster's keys, and the other may have no quorum without it.
can_join_through() {
  local server=$1
  engine_answers "$server" && { engine_has_data || engine_has_joined "$server"; }
}

# Decides to join a server of this cluster, and fails if none runs. They are tried in random order,
# so that one broken server is not chosen every time.
join_running_server() {
  local peer
  # shellcheck disable=SC2046 # One word for each line.
  for peer in $(shuf -e "${PEERS[@]/%/:$API_PORT}" $(cat "$SEEN" 2>/dev/null)); do
    if can_join_through "${peer#*=}"; then
      engine_join "${peer#*=}"
      touch "$DATA/joining" "$SEEN"
      sync "$DATA"
      return
    fi
  done
  return 1
}

# A server that has never been up may hold only the data of an etcd learner, which cannot start
# alone. A full member can, so silence is no reason to wait.
resume_joining() {
  if [[ $ROLE == server && -e $DATA/joining ]]; then
    join_running_server || :
  fi
}

record_membership() {
  touch "$SEEN"
  rm -f "$DATA/joining"
}

wait_for_server() {
  join_running_server || pending "no server of this cluster runs yet: ${PEERS[*]}"
}

# The engine would wait for ever for the one server that it was given; a restart chooses again.
restart_if_stuck() {
  if ! engine_has_data && step_has_lasted 30; then
    systemctl restart --no-block "$ENGINE_UNIT"
  fi
}

engine_expect_joining
BEFORE_RESTART+=(resume_joining)
AFTER_ENGINE+=(record_membership)
EXPLAINERS=(engine_explain_join)
