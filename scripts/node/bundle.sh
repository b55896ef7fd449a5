# A bundle: artifacts come from the disk, the seed or the bundle's URL, and never from their makers.

SEED=$STATE/seed
# BUNDLE_CHART is (FILE SHA256), on the first server only. It stands in for the registry's chart.
if [[ $BUNDLE_CHART ]]; then
  CHART=("$DATA/artifacts/${BUNDLE_CHART[0]}")
fi

# Mounts the seed, if there is one, until the step ends.
mount_seed() {
  local device
  mkdir -p "$SEED"
  for device in /dev/disk/by-label/{cidata,CIDATA,config-2,ignition}; do
    if [[ -e $device ]] && mount -r "$device" "$SEED"; then
      trap 'umount "$SEED"' EXIT
      return
    fi
  done
}

# Leaves a file where `install_program` looks first, unless a program was installed from it.
take_file() {
  local name=$1 digest=$2 source=$BUNDLE_URL
  [[ $digest ]] || die "the lock has no digest for $name" 'run cozybake pin, and render again'
  if grep -qsF "$digest" "$DATA"/*.version || has_digest "$DATA/artifacts/$name" "$digest"; then
    return
  fi
  if [[ -e $SEED/bundle/$name ]]; then
    source=file://$SEED/bundle
  fi
  [[ $source ]] || die "neither the image nor the seed has this version of $name" \
    'make them again with bundle.path set, or set bundle.url'
  fetch "$DATA/artifacts/$name" "$digest" "$source/$name"
}

# This and `take_images` get the cells of a row of ARTIFACTS, from NAME on.
take_program() {
  local url=$3 digest=$4 name=$7
  take_file "${name:-${url##*/}}" "$digest"
}

take_images() {
  local url=$3 digest=$4 name folder
  name=${url##*/}
  folder=$(engine_images_folder)
  has_digest "$folder/$name" "$digest" && return
  take_file "$name" "$digest"
  mkdir -p "$folder"
  mv "$DATA/artifacts/$name" "$folder"
}

take_bundle() {
  mount_seed
  for_each_artifact program take_program
  if [[ $BUNDLE_CHART ]]; then
    take_file "${BUNDLE_CHART[@]}"
  fi
  for_each_artifact images take_images
  # Once the node has joined, nothing checks these again.
  sync
}

read_bundle() {
  if ! command -v curl >/dev/null; then
    step 'installing packages' install_packages
  fi
  step 'reading the bundle' take_bundle
}

BEFORE_INSTALL+=(read_bundle)
