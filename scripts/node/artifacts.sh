# The engine, Helm and what else the table ARTIFACTS lists. Its rows are
#
#   KIND ARCHITECTURE NAME VERSION URL SHA256 CHECKSUMS_URL ARCHIVE_MEMBER
#
# with a dash for an empty cell. Files wait in /var/lib/cozybake/artifacts until they are installed.

# Calls a function with the cells from NAME on, for each row of this kind that suits this machine.
for_each_artifact() {
  local kind=$1 action=$2 architecture=amd64 row cells
  if [[ $(uname -m) == aarch64 ]]; then
    architecture=arm64
  fi
  for row in "${ARTIFACTS[@]}"; do
    if [[ $row == "$kind $architecture "* ]]; then
      read -ra cells <<<"${row#* * }"
      "$action" "${cells[@]#-}"
    fi
  done
}

install_program() {
  local name=$1 version=$2 url=$3 digest=$4 checksums_url=$5 member=$6
  local file=$DATA/artifacts/${url##*/}
  if [[ -x $BIN/$name ]] && grep -qsF "$version $digest" "$DATA/$name.version"; then
    return
  fi
  [[ $digest ]] || digest=$(read_checksum_file "$checksums_url" "${url##*/}")
  fetch "$file" "$digest" "$url"
  if [[ $member ]]; then
    tar -xzOf "$file" "$member"
  else
    cat "$file"
  fi >"$file.out"
  write_file "$BIN/$name" 755 <"$file.out"
  write_file "$DATA/$name.version" <<<"$version $digest"
  rm "$file" "$file.out"
}

install_programs() {
  engine_install
  for_each_artifact program install_program
}
