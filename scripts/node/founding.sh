# The first server. With no data it cannot tell a new cluster from its own rebuild. So it joins if
# it can, and each function in BEFORE_FOUNDING may keep it from founding.

join_or_found() {
  join_running_server && return
  keep_listening
  run_hooks "${BEFORE_FOUNDING[@]}"
  engine_install_ca
  engine_found
}

find_cluster() {
  step 'looking for the cluster' join_or_found
  stop_background listen
  run_hooks "${AFTER_DECISION[@]}"
}
