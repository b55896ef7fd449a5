# The engine, Helm and what else the table ARTIFACTS lists. Its rows are
#
#   KIND ARCHITECTURE NAME VERSION URL SHA256 CHECKSUMS_URL ARCHIVE_MEMBERS FILE_NAME
#
# with a dash for an empty cell. The file's name is that in the URL unless it is given.
# Files wait in /var/lib/cozybake/artifacts until they are installed.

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
  local name=$1 version=$2 url=$3 digest=$4 checksums_url=$5 members=$6 member
  local file=$DATA/artifacts/${7:-${url##*/}}
  if [[ -x $BIN/$name ]] && grep -qsF "$version $digest" "$DATA/$name.version"; then
    return
  fi
  [[ $digest ]] || digest=$(read_checksum_file "$checksums_url" "${url##*/}")
  fetch "$file" "$digest" "$url"
  for member in ${members//,/ }; do
    tar -xzOf "$file" "$member" >"$file.out"
    write_file "$BIN/${member##*/}" 755 <"$file.out"
  done
  [[ $members ]] || write_file "$BIN/$name" 755 <"$file"
  write_file "$DATA/$name.version" <<<"$version $digest"
  rm -f "$file" "$file.out"
}

install_programs() {
  engine_install
  for_each_artifact program install_program
}
