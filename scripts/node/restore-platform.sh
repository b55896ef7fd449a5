# For a restoring file that has no room for the platform's objects. A snapshot of a cluster that was
# complete needs none.

lack_platform() {
  die 'the snapshot is older than the end of the installation, and this file has no room for that' \
    'restore a later snapshot, or this one with a payload'
}

install_platform() {
  step 'installing the platform' lack_platform
}
