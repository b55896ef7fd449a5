# No head start for a node that is late or rebuilt: a running cluster would give it work at once.

no_server_answers() {
  local server
  [[ ! -e $SEEN ]]
  for server in "${PEERS[@]/%/:$API_PORT}" $SERVER; do
    if ask_server -o /dev/null "https://${server#*=}/"; then
      return 1
    fi
  done
}

FORMING_CHECKS+=(no_server_answers)
