# Flatcar has no package manager. Its image holds all that is needed, and ZFS comes as a system
# extension.

install_packages() { :; }

install_addon() { :; }
