# The first server. With no data it cannot tell a new cluster from its own rebuild, and silence
# proves nothing: it founds only when every other server says, twice, that it has never started.

# Prints the answers of the other servers if all are fresh, and otherwise fails as pending.
ask_peers() {
  local peer answer silent
  for peer in "${PEERS[@]}"; do
    answer=$(timeout 3 bash -c "head -c200 </dev/tcp/${peer#*=}/$FRESH_PORT" 2>/dev/null |
      tr -d '\0') || :
    [[ $answer == "$CA_HASH ${peer%=*} "?* ]] || silent+=" $peer"
    echo "$answer"
  done
  if [[ $silent ]]; then
    pending "no answer from$silent" "start every server, with ports $FRESH_PORT and $API_PORT open"
  fi
}

join_or_found() {
  local first_pass second_pass
  join_running_server && return
  # `pending` ends only the subshell, so `exit` passes its status on.
  first_pass=$(ask_peers) || exit
  second_pass=$(ask_peers) || exit
  # A server has a new nonce each time that it becomes fresh.
  [[ $first_pass == "$second_pass" ]] || pending 'a server has restarted'
  engine_found
}

find_cluster() {
  step 'looking for the cluster' join_or_found
}
