# Reads from S3 with the instance's role.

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
  s3_signed GET "https://${object%%/*}.s3.$region.$domain/${object#*/}" '' UNSIGNED-PAYLOAD \
    "$region" "$(json_text "$credentials" AccessKeyId)" \
    "$(json_text "$credentials" SecretAccessKey)" "$(json_text "$credentials" Token)"
}
