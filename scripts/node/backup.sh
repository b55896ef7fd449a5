# The backup stage. It runs once the engine is up, and a timer starts it anew. Nothing waits for it.
# Each function in KEEPERS stores the file SEALED under the name SNAPSHOT.

take_snapshot() {
  local folder=$SEALED.d
  is_active cozybake-backup.timer ||
    in_background backup "${SCHEDULE[@]}" systemctl restart --no-block cozybake@backup
  rm -rf "$folder"
  mkdir -m700 "$folder"
  engine_take_snapshot "$folder"
  gzip -c "$folder"/* | cipher -e | write_file "$SEALED" 600
  rm -rf "$folder"
}

stage_backup() {
  require_stage host
  until engine_is_up; do
    sleep "$POLL_INTERVAL"
  done
  STAGE_STARTED=$(now)
  # All servers give the snapshots of one minute one name, so a bucket keeps one of them.
  SNAPSHOT=$(date -u +etcd-%Y%m%dT%H%MZ)
  step 'taking a snapshot' take_snapshot
  run_hooks "${KEEPERS[@]}"
  finish
}

# The snapshot of the first boot is one of an empty cluster.
back_up_after_platform() {
  in_background first-backup --no-block -p After=cozybake@platform.service \
    systemctl restart --no-block cozybake@backup
}

BEFORE_PLATFORM+=(back_up_after_platform)
STAGES+=(backup)
COMMANDS[backup]=stage_backup
