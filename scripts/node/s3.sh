# Signs requests to S3. That is done here, since an old curl cannot sign, and openssl would take the
# key on its command line.

sha256_hex() {
  sha256sum | cut -c -64
}

# print_bytes HEX COUNT [PAD]: filled up with zeros to COUNT bytes, each of them XOR the pad.
print_bytes() {
  local hex=$1 count=$2 pad=${3:-0} index byte
  for ((index = 0; index < count; index++)); do
    printf -v byte '\\x%02x' $((0x0${hex:index*2:2} ^ pad))
    printf %b "$byte"
  done
}

# hmac KEY_IN_HEX TEXT: HMAC-SHA256 in hex, for a key of at most 64 bytes.
hmac() {
  local key=$1 text=$2 inner
  inner=$({ print_bytes "$key" 64 0x36 && printf %s "$text"; } | sha256_hex)
  { print_bytes "$key" 64 0x5c && print_bytes "$inner" 32; } | sha256_hex
}

# s3_signature SECRET_KEY TIME SCOPE CANONICAL_REQUEST: by AWS's Signature Version 4.
s3_signature() {
  local secret=$1 time=$2 scope=$3 request=$4 key part digest
  key=$(printf %s "AWS4$secret" | od -An -v -tx1 | tr -d ' \n')
  if ((${#key} > 128)); then
    key=$(printf %s "AWS4$secret" | sha256_hex)
  fi
  for part in ${scope//\// }; do
    key=$(hmac "$key" "$part")
  done
  digest=$(printf %s "$request" | sha256_hex)
  hmac "$key" "AWS4-HMAC-SHA256"$'\n'"$time"$'\n'"$scope"$'\n'"$digest"
}

# s3_signed METHOD URL QUERY BODY_DIGEST REGION KEY_ID SECRET_KEY [SESSION_TOKEN]
# Prints the URL and headers as curl's settings. The query must be sorted and encoded.
s3_signed() {
  local method=$1 url=$2 query=$3 digest=$4 region=$5 id=$6 secret=$7 token=$8
  local place=${url#*://} names='host;x-amz-content-sha256;x-amz-date' time scope headers
  local request signature
  time=$(date -u +%Y%m%dT%H%M%SZ)
  scope=${time%T*}/$region/s3/aws4_request
  headers=("host:${place%%/*}" "x-amz-content-sha256:$digest" "x-amz-date:$time")
  if [[ $token ]]; then
    names+=';x-amz-security-token'
    headers+=("x-amz-security-token:$token")
  fi
  request=$(printf '%s\n' "$method" "/${place#*/}" "$query" "${headers[@]}" '' "$names" "$digest")
  signature=$(s3_signature "$secret" "$time" "$scope" "$request")
  echo "url = \"$url${query:+?$query}\""
  printf 'header = "%s"\n' "${headers[@]:1}" \
    "Authorization: AWS4-HMAC-SHA256 Credential=$id/$scope, SignedHeaders=$names, Signature=$signature"
}
