# An agent. It only ever joins.

choose_server() {
  wait_for_server
  engine_save_server
}

find_cluster() {
  step 'looking for the cluster' choose_server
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
