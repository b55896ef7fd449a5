#!/bin/bash
# Hands the container images that `cozybake image` baked in to this machine's containerd and Flux,
# as a read-only registry would. systemd starts it for each connection. Argument: FOLDER
#
# Each blob is a file named after its digest. Each line of `names` is "NAME DIGEST MEDIA_TYPE", where
# NAME is REGISTRY/REPOSITORY:TAG or a manifest's own digest.
export LC_ALL=C
cd "$1" || exit

# answer STATUS LENGTH HEADER...
answer() {
  printf '%s\r\n' "HTTP/1.1 $1" "Content-Length: $2" "${@:3}" ''
}

send_blob() {
  local digest=$1 media_type=$2 file=${1#sha256:}
  if [[ ! $file =~ ^[0-9a-f]{64}$ || ! -f $file ]]; then
    answer '404 Not Found' 0
    return
  fi
  answer '200 OK' "$(stat -c %s "$file")" "Content-Type: $media_type" "Docker-Content-Digest: $digest"
  if [[ $METHOD == GET ]]; then
    cat "$file" || exit
  fi
}

send_manifest() {
  local wanted=$1 name digest media_type
  while read -r name digest media_type; do
    if [[ $name == "$wanted" ]]; then
      send_blob "$digest" "$media_type"
      return
    fi
  done <names
  answer '404 Not Found' 0
}

# containerd names the registry in the query, and Flux at the start of the path.
respond() {
  local path=${TARGET%%\?*} registry=''
  if [[ $TARGET =~ [?\&]ns=([^\&]+) ]]; then
    registry=${BASH_REMATCH[1]//%3A/:}/
  fi
  if [[ $path == /v2/ ]]; then
    answer '200 OK' 0
  elif [[ $path =~ ^/v2/.+/blobs/([^/]+)$ ]]; then
    send_blob "${BASH_REMATCH[1]}" application/octet-stream
  elif [[ $path =~ ^/v2/.+/manifests/(sha256:[^/]+)$ ]]; then
    send_manifest "${BASH_REMATCH[1]}"
  elif [[ $path =~ ^/v2/(.+)/manifests/([^/]+)$ ]]; then
    send_manifest "$registry${BASH_REMATCH[1]}:${BASH_REMATCH[2]}"
  else
    answer '404 Not Found' 0
  fi
}

# Flux tries TLS first. That has no line to wait for, so the first letters decide.
while read -r -t 30 -N 1 METHOD; do
  [[ $METHOD == [A-Z] ]] || break
  read -r -t 30 rest TARGET _ || break
  METHOD+=$rest
  while read -r -t 30 header && [[ ${header%$'\r'} ]]; do :; done
  [[ $METHOD == GET || $METHOD == HEAD ]] || break
  respond
  METHOD=''
done
if [[ $METHOD ]]; then
  answer '400 Bad Request' 0 'Connection: close'
fi
