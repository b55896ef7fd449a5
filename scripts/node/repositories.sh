# The names and URLs in a distro's profile, and the repositories of its add-ons.

# Prints each argument on a line, with placeholders such as {version} filled in.
expand() {
  local version script
  (($# > 0)) || return 0
  version=$(os_release VERSION_ID)
  script="s/{version}/$version/g; s/{major}/${version%%.*}/g"
  script+="; s/{codename}/$(os_release VERSION_CODENAME)/g; $(pkg_placeholders)"
  printf '%s\n' "$@" | sed "$script"
}

# add_repositories 'PACKAGE...' [REPOSITORY_NAME URL KEY_URL]...
# It takes a whole add-on, such as ZFS_ADDON, and skips the packages.
add_repositories() {
  shift
  while (($# > 0)); do
    pkg_add_repository "$1" "$(expand "$2")" "$(expand "$3")"
    shift 3
  done
}
