# The bucket, as a place to restore from.

fetch_from_bucket() {
  local name=$1
  write_file "$SEALED" 600 </dev/null
  call_bucket GET "$BUCKET_PREFIX$name" '' "$SEALED"
}

rename_in_bucket() {
  local name=$1 new=$2
  upload_to_bucket "$new"
  remove_from_bucket "$name"
}

PLACES+=(bucket)
LIST[bucket]=list_bucket
FETCH[bucket]=fetch_from_bucket
RENAME[bucket]=rename_in_bucket
