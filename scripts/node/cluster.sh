# The engine's stage. Its unit runs it before each start, to decide whether to found or to join.
# Where there are other servers, the part for this node's role supplies `find_cluster`.

# Never another address than the declared one, so a file that is launched twice does no harm.
wait_for_address() {
  [[ $(ip -4 -o address show to "$NODE_IP") ]] || pending "this machine does not have $NODE_IP"
}

# Certificates made while the clock is ahead are not yet valid once it is set.
wait_for_clock() {
  local clock
  clock=$(timedatectl show 2>/dev/null) || :
  [[ $clock == *NTPSynchronized=yes* || -e $STATE/clock ]] && return
  # A time service gets a minute, once in each boot.
  if [[ $clock == *$'\n'NTP=yes* ]] && ! step_has_lasted 60; then
    pending 'not synchronised yet'
  fi
  touch "$STATE/clock"
  note 'the clock is not synchronised; set host.ntp_servers'
}

stage_engine() {
  stop_background watch
  engine_forget_decision
  require_stage host
  run_hooks "${BEFORE_ENGINE[@]}"
  step 'waiting for the address' wait_for_address
  if ! engine_has_data; then
    step 'waiting for the clock' wait_for_clock
    if [[ $PEERS ]]; then
      find_cluster
    else
      step 'founding the cluster' engine_found
    fi
  elif [[ $ROLE == server && -e $DATA/joining ]]; then
    # Its data may be only that of an etcd learner, which cannot start alone. A full member can,
    # so silence is no reason to wait.
    join_running_server || :
  fi
  # The engine starts only when this process ends, so another one follows it and ends the stage.
  in_background watch "$BIN/cozybake-node" "$ENGINE-watch" || :
}

check_engine() {
  engine_is_up || engine_explain "${EXPLAINERS[@]}"
}

watch_engine() {
  PATIENCE=300
  step "starting $ENGINE" check_engine
  rm -f "$DATA/joining"
  finish
}

STAGES+=("$ENGINE")
STAGE_UNITS["$ENGINE"]=$ENGINE_UNIT
COMMANDS["$ENGINE"]=stage_engine
COMMANDS["$ENGINE-watch"]=watch_engine
