# What taking and restoring snapshots of etcd have in common. A stored snapshot is etcd's own file,
# compressed and then encrypted.

# Holds the one that is being stored or restored.
SEALED=$DATA/snapshot

# Prints the names of snapshots in its input. They sort by age.
snapshot_names() {
  grep -o 'etcd-[0-9]*T[0-9]*Z[-a-z]*' || :
}

# A stream cipher, so that what follows a snapshot on a volume does no harm. etcd's own digest is
# inside, and tells whether the snapshot is whole.
cipher() {
  BACKUP_KEY=$BACKUP_KEY openssl enc -aes-256-ctr -pbkdf2 -pass env:BACKUP_KEY "$@"
}
