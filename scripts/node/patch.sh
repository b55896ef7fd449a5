# For objects that are Cozystack's to create: they are changed once they exist.

apply_patch() {
  local file=$1
  kube_when_ready patch -f "$file" --type merge --patch-file "$file"
}

declare -A APPLY_BY_ENDING
APPLY_BY_ENDING[patch]=apply_patch
