# With `registries.baked`. Flux may run on any node, and looks for the platform's packages there.

find_baked_images() {
  [[ -e $DATA/images/names ]] || die 'this disk has no container images baked in' \
    'boot from what cozybake image makes of this cluster file, or remove registries.baked'
}

require_baked_images() {
  step 'looking for the baked images' find_baked_images
}

BEFORE_INSTALL=(require_baked_images "${BEFORE_INSTALL[@]}")
