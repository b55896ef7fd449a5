# Keeps the last four snapshots in the pool, each as a bare volume. Nothing is mounted, so neither a
# boot nor a shutdown waits for one.

# A snapshot gets its name only once it is whole.
write_to_pool() {
  local size old
  size=$(stat -c%s "$SEALED")
  pool_remove_volume etcd.new || :
  # A thin pool that runs full stops every volume in it.
  ((size * 20 < $(pool_free_bytes))) || die "the pool $POOL is full, or does not open"
  pool_add_volume etcd.new $((size / 1048576 + 1))M
  dd if="$SEALED" of="$(pool_device etcd.new)" bs=1M conv=nocreat,fsync
  pool_remove_volume "$SNAPSHOT" || :
  for old in $(pool_list_volumes | snapshot_names | head -n-3); do
    pool_remove_volume "$old"
  done
  pool_rename_volume etcd.new "$SNAPSHOT"
}

keep_in_pool() {
  step 'writing to the pool' write_to_pool
}

KEEPERS+=(keep_in_pool)
