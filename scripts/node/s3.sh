# Reads from S3 with the instance's role. The request is signed here, since an old curl cannot
# sign, and openssl would take the key on its command line.

METADATA_URL=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}

# ask_metadata PATH [CURL_OPTION...], with a header on standard input.
ask_metadata() {
  local path=$1
  download --noproxy '*' --header @- "${@:2}" "${METADATA_URL%/}/latest/$path"
}

read_metadata() {
  local session=$1 path=$2
  ask_metadata "meta-data/$path" <<<"X-aws-ec2-metadata-token: $session"
}

json_text() {
  local json=$1 key=$2
  local pattern="\"$key\" *: *\"([^\"]*)\""
  [[ $json =~ $pattern ]] && echo "${BASH_REMATCH[1]}"
}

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
  for part in ${scope//\// }; do
    key=$(hmac "$key" "$part")
  done
  digest=$(printf %s "$request" | sha256_hex)
  hmac "$key" "AWS4-HMAC-SHA256"$'\n'"$time"$'\n'"$scope"$'\n'"$digest"
}

# s3_request s3://BUCKET/KEY: prints the URL and headers as curl's settings.
s3_request() {
  local object=${1#s3://} session region domain role credentials
  if ! session=$(ask_metadata api/token -X PUT <<<'X-aws-ec2-metadata-token-ttl-seconds: 60') ||
    ! region=$(read_metadata "$session" placement/region) ||
    ! domain=$(read_metadata "$session" services/domain); then
    die "the instance's metadata service does not answer" 'turn on its HTTP endpoint'
  fi
  if ! role=$(read_metadata "$session" iam/security-credentials/) ||
    ! credentials=$(read_metadata "$session" "iam/security-credentials/$role"); then
    die 'this instance has no role' 'attach an instance profile that may read its payload'
  fi

  local host=${object%%/*}.s3.$region.$domain path=/${object#*/} time scope headers request signature
  local names='host;x-amz-content-sha256;x-amz-date;x-amz-security-token'
  time=$(date -u +%Y%m%dT%H%M%SZ)
  scope=${time%T*}/$region/s3/aws4_request
  headers=(
    "host:$host"
    x-amz-content-sha256:UNSIGNED-PAYLOAD
    "x-amz-date:$time"
    "x-amz-security-token:$(json_text "$credentials" Token)"
  )
  request=$(printf '%s\n' GET "$path" '' "${headers[@]}" '' "$names" UNSIGNED-PAYLOAD)
  signature=$(s3_signature "$(json_text "$credentials" SecretAccessKey)" "$time" "$scope" "$request")
  scope=$(json_text "$credentials" AccessKeyId)/$scope
  echo "url = \"https://$host$path\""
  printf 'header = "%s"\n' "${headers[@]:1}" \
    "Authorization: AWS4-HMAC-SHA256 Credential=$scope, SignedHeaders=$names, Signature=$signature"
}
