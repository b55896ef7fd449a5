# The first server. With no data it cannot tell a new cluster from its own rebuild, and silence
# proves nothing: it founds only when every other server says, twice, that it has never started,
# and there is no trace of the cluster's earlier life.

# Prints the answers of the other servers if all are fresh, and otherwise fails as pending.
ask_peers() {
  local peer answer silent
  for peer in "${PEERS[@]}"; do
    # The answer is a bare line, which curl calls HTTP/0.9. A curl that is too old for the option
    # needs none, and refuses it only on the command line.
    answer=$(ask_server -K- "http://${peer#*=}:$PEER_PORT" <<<http0.9 |
      head -c200 | tr -d '\0') || :
    [[ $answer == "$CA_HASH ${peer%=*} "?* ]] || silent+=" $peer"
    echo "$answer"
  done
  if [[ $silent ]]; then
    pending "no answer from$silent" "start every server, with ports $PEER_PORT and $API_PORT open"
  fi
}

join_or_found() {
  local first_pass second_pass
  join_running_server && return
  keep_listening
  # `pending` ends only the subshell, so `exit` passes its status on.
  first_pass=$(ask_peers) || exit
  second_pass=$(ask_peers) || exit
  # A server has a new nonce each time that it becomes fresh.
  [[ $first_pass == "$second_pass" ]] || pending 'a server has restarted'
  refuse_if_seen
  refuse_if_old_pools "$first_pass"
  engine_install_ca
  engine_found
}

find_cluster() {
  step 'looking for the cluster' join_or_found
  stop_background listen
  run_hooks "${AFTER_DECISION[@]}"
}
