# Keeps the last BUCKET_KEEP snapshots in the bucket. An old one goes only once a new one is there.

write_to_bucket() {
  local names old
  upload_to_bucket "$SNAPSHOT"
  names=$(list_bucket)
  for old in $(grep -vx "$SNAPSHOT" <<<"$names" | head -n-$((BUCKET_KEEP - 1))); do
    remove_from_bucket "$old"
  done
}

try_bucket() {
  record running 'writing to the bucket'
  attempt write_to_bucket
  BUCKET_RESULT=$?
}

retry_bucket() {
  if ((BUCKET_RESULT != 0)); then
    step 'writing to the bucket' write_to_bucket
  fi
}

# Around the pool's step, so that neither place keeps a snapshot from the other.
KEEPERS=(try_bucket "${KEEPERS[@]}" retry_bucket)
