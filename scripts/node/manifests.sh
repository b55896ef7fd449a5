# The user's manifests. All are applied in each try, as one may hold the CRD that another needs.

# NAME.url holds the URL and the digest of what becomes NAME.yaml.
apply_manifests() {
  local folder=$1 pointer url digest file
  for pointer in "$folder"/*.url; do
    if [[ -e $pointer && ! -e ${pointer%url}yaml ]]; then
      read -r url digest <"$pointer"
      file=$DATA/artifacts/${url##*/}
      fetch "$file" "$digest" "$url"
      write_file "${pointer%url}yaml" 600 <"$file"
      rm "$file"
    fi
  done
  kube_when_ready apply --server-side --force-conflicts -f "$folder"
}

declare -A APPLY_BY_ENDING
APPLY_BY_ENDING[manifests]=apply_manifests
