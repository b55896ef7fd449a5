# The bucket of `backup.s3`. This cluster's snapshots are in BUCKET_FOLDER/CA_HASH.

BUCKET_PREFIX=${BUCKET_FOLDER:+$BUCKET_FOLDER/}$CA_HASH/

# call_bucket METHOD KEY QUERY OUTPUT [UPLOAD]
# Ends the step unless the server says that it succeeded. The server checks an upload's digest.
call_bucket() {
  local method=$1 key=$2 query=$3 output=$4 upload=$5 digest request answer
  digest=$(sha256_hex <"${upload:-/dev/null}") || exit
  request=$(s3_signed "$method" "$BUCKET_URL/$key" "$query" "$digest" "$BUCKET_REGION" \
    "$BUCKET_ACCESS_KEY" "$BUCKET_SECRET_KEY")
  answer=$(curl -sS --connect-timeout 15 --speed-limit 1024 --speed-time 60 --config - \
    -X "$method" -o "$output" -w '%{http_code}' ${upload:+-T "$upload"} <<<"$request" 2>&1) ||
    die "no answer from $BUCKET_URL: $(sed -E 's/ after [0-9]+ m\w+//; q' <<<"$answer")" \
      'check the way to backup.s3.endpoint'
  if [[ $answer != 2?? ]]; then
    die "$BUCKET_URL answers $answer $(sed -n 's/.*<Code>\(\w*\).*/\1/p' "$output")" \
      "check backup.s3, the rights of its keys, and this machine's clock"
  fi
}

# Prints the names of this cluster's snapshots, oldest first.
list_bucket() {
  local page=$LOG.s3 query="list-type=2&prefix=${BUCKET_PREFIX//\//%2F}etcd-" after names
  while true; do
    call_bucket GET '' "$query${after:+&start-after=${BUCKET_PREFIX//\//%2F}$after}" "$page"
    # Any web server can answer 200, and that must not pass for an empty bucket.
    grep -q '</ListBucketResult>' "$page" ||
      die "$BUCKET_URL does not answer as S3 does" 'check backup.s3.endpoint'
    names=$(grep -o '<Key>[^<]*' "$page" | sed 's#.*/##' | grep -x 'etcd-[-0-9TZa-z]*' | snapshot_names) || :
    [[ -z $names ]] || echo "$names"
    grep -q '<IsTruncated>true' "$page" || return 0
    [[ $names && ${names##*$'\n'} != "$after" ]] ||
      die "$BUCKET_URL holds too many other files in $BUCKET_PREFIX" 'move them'
    after=${names##*$'\n'}
  done
}

upload_to_bucket() {
  local name=$1
  call_bucket PUT "$BUCKET_PREFIX$name" '' "$LOG.s3" "$SEALED"
}

remove_from_bucket() {
  local name=$1
  call_bucket DELETE "$BUCKET_PREFIX$name" '' "$LOG.s3"
}
