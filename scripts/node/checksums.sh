# For a version whose digest is neither built in nor given.

# Prints the digest that a vendor's checksum file has for a name, or has alone.
read_checksum_file() {
  local url=$1 name=$2 digest
  digest=$(download "$url" | awk -v name="$name" '$2 == name || /^[0-9a-f]+$/ {print $1}') || exit
  [[ $digest ]] || die "$url does not list $name"
  echo "$digest"
}
