# The engine's stage. Its unit runs it before each start, to decide whether to found or to join.
# Where the cluster has a CA beforehand, the part for this node's role supplies `find_cluster`.

# Never another address than the declared one, so a file that is launched twice does no harm.
wait_for_address() {
  [[ $(ip -4 -o address show to "$NODE_IP") ]] ||
    pending "this machine does not have $NODE_IP" 'check its network, or its ip'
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
  [[ -e $STATE/head-start ]] || require_stage host
  run_hooks "${BEFORE_ENGINE[@]}"
  step 'waiting for the address' wait_for_address
  if ! engine_has_data; then
    step 'waiting for the clock' wait_for_clock
    if [[ $CA_HASH ]]; then
      find_cluster
    else
      step 'founding the cluster' engine_found
    fi
  else
    run_hooks "${BEFORE_RESTART[@]}"
  fi
  # The engine starts only when this process ends, so another one follows it and ends the stage.
  in_background watch "$BIN/cozybake-node" "$ENGINE-watch" || :
}

is_listening() {
  local port=$1
  [[ $(ss -Hlt sport = ":$port") ]]
}

# The engine is up before its kubelet starts, and ends if that refuses a setting. The kubelet checks
# the last of them just after it has opened its port.
check_engine() {
  engine_is_up && is_listening 10250 && sleep 3 && engine_is_up && return
  engine_explain "${EXPLAINERS[@]}"
}

watch_engine() {
  PATIENCE=300
  step "starting $ENGINE" check_engine
  run_hooks "${AFTER_ENGINE[@]}"
  finish
}

STAGES+=("$ENGINE")
STAGE_UNITS["$ENGINE"]=$ENGINE_UNIT
COMMANDS["$ENGINE"]=stage_engine
COMMANDS["$ENGINE-watch"]=watch_engine
