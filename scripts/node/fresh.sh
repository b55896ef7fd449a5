# Every server but the first. It says that it is fresh only while its engine is stopped and it has
# no data.

# The nonce is new each time, so the first server notices one that started its engine between two
# passes.
answer_as_fresh() {
  stop_background fresh
  in_background fresh systemd-socket-activate -a --inetd -l "$NODE_IP:$PEER_PORT" \
    /bin/echo "$CA_HASH $NODE_NAME $(</proc/sys/kernel/random/uuid) $(old_pool)"
}

stop_answering() {
  stop_background fresh
  if is_active cozybake-fresh; then
    die 'cannot stop cozybake-fresh'
  fi
}

find_cluster() {
  step 'announcing this server' answer_as_fresh
  step 'looking for the cluster' wait_for_server
  step 'leaving the fresh state' stop_answering
  run_hooks "${AFTER_DECISION[@]}"
}
