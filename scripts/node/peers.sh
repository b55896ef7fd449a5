# Silence proves nothing: the first server founds only when every other server says, twice, that it
# has never started.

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

require_fresh_peers() {
  local second_pass
  # `pending` ends only the subshell, so `exit` passes its status on.
  ANSWERS=$(ask_peers) || exit
  second_pass=$(ask_peers) || exit
  # A server has a new nonce each time that it becomes fresh.
  [[ $ANSWERS == "$second_pass" ]] || pending 'a server has restarted'
}

BEFORE_FOUNDING+=(require_fresh_peers)
