# An agent that knows the cluster by one address, SERVER. The engine checks the CA there itself.

wait_for_server() {
  ask_server -o /dev/null "https://$SERVER/" ||
    pending "no answer from $SERVER" 'start the cluster, with that port open to this machine'
  engine_join "$SERVER"
}

# There is no other server to choose.
restart_if_stuck() {
  :
}
