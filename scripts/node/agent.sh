# An agent. It only ever joins.

choose_server() {
  wait_for_server
  engine_save_server
}

find_cluster() {
  step 'looking for the cluster' choose_server
}

# The engine would wait for ever for the one server that it was given; a restart chooses again.
restart_if_stuck() {
  if ! engine_has_data && step_has_lasted 30; then
    systemctl restart --no-block "$ENGINE_UNIT"
  fi
}

explain_refusal() {
  local complaint=$1
  # A remedy may name the node.
  if [[ $FINDS_ADDRESS ]]; then
    load_address
  fi
  engine_explain_agent "$complaint"
}

# These run whenever the engine is not up and has complained.
EXPLAINERS=(restart_if_stuck explain_refusal "${EXPLAINERS[@]}")
