extends: families/ubuntu
title: Ubuntu 26.04
os_version: "26.04"
# The extra modules are part of the main package from this release on.
optional_kernel_packages: []
drbd_dkms: null
drbd_loader: resolute
