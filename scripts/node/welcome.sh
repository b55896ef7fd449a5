# What to do next, said once the platform is done. `status` repeats it.

say_welcome() {
  local line
  for line in "${WELCOME[@]//@NODE_IP@/$NODE_IP}"; do
    say "$line"
    echo "$line"
  done | write_file "$DATA/welcome"
}

AFTER_PLATFORM+=(say_welcome)
