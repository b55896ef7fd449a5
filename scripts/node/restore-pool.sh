# This server's own pool, as a place to restore from.

list_pool() {
  pool_list_volumes | snapshot_names
}

fetch_from_pool() {
  local name=$1
  write_file "$SEALED" 600 <"$(pool_device "$name")"
}

PLACES+=(pool)
LIST[pool]=list_pool
FETCH[pool]=fetch_from_pool
RENAME[pool]=pool_rename_volume
