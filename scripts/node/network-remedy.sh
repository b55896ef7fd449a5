# Package managers, curl and Helm say that they cannot connect, and seldom why.

# Prints a remedy if the step's log complains of the network, and the machine shows the cause.
network_remedy() {
  local no_name="(not|n't|failure) resolv|no such host" routes
  grep -qE "$no_name|(not|n't) connect|is unreachable" "$LOG" || return
  routes=$(ip -4 route)
  if [[ ! $routes ]]; then
    echo 'this machine has no address: check its network'
  elif [[ $routes != *default* ]]; then
    echo 'this machine has no default route: give it a gateway'
  elif grep -qE "$no_name" "$LOG"; then
    echo 'check the name servers of this machine'
  fi
}
