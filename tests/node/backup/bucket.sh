# shellcheck shell=bash
# curl, where it calls a bucket whose objects are the files in $ROOT/bucket. A listing has pages of
# two. $ROOT/answer holds a status and a body to give instead. The lab's S3 server judges signatures.
[[ $* == *' --config - -X '* ]] || return 0
url=$(sed -n 's/^url = "\(.*\)"/\1/p')
while (($# > 0)); do
  case $1 in
    -X) method=$2 ;;
    -o) output=$2 ;;
    -T) upload=$2 ;;
  esac
  shift
done
if [[ -e $ROOT/answer ]]; then
  read -r status body <"$ROOT/answer"
  echo "$body" >"$output"
  printf %s "$status"
  exit
fi
cd "$ROOT/bucket" || exit 7
case "$method $url" in
  GET*list-type=2*)
    [[ $url == *start-after=* ]] && after=${url##*%2F}
    mapfile -t keys < <(printf '%s\n' * | awk -v after="$after" '/^etcd-/ && $0 > after')
    {
      echo '<ListBucketResult>'
      ((${#keys[@]} > 2)) && echo '<IsTruncated>true</IsTruncated>'
      for key in "${keys[@]:0:2}"; do
        echo "<Contents><Key>hash/$key</Key></Contents>"
      done
      echo '</ListBucketResult>'
    } | tr -d '\n' >"$output"
    ;;
  GET*) cat "${url##*/}" >"$output" ;;
  PUT*) cat "$upload" >"${url##*/}" ;;
  DELETE*) rm "${url##*/}" ;;
esac
printf 200
exit
