# A snapshot in the bucket is a trace of the cluster. A bucket that cannot be asked may hold one, so
# its error keeps the first server from founding.

# Sets OLD_SNAPSHOT to the newest. A server that waits asks once a minute, as requests cost money.
find_old_snapshot() {
  local known=$STATE/old-snapshot asked
  if [[ -e $known ]]; then
    read -r asked OLD_SNAPSHOT <"$known"
  fi
  if [[ -z $OLD_SNAPSHOT ]] || (($(now) - asked >= 60)); then
    OLD_SNAPSHOT=$(list_bucket | tail -n1)
    echo "$(now) $OLD_SNAPSHOT" >"$known"
  fi
}

BEFORE_FOUNDING+=(find_old_snapshot)
