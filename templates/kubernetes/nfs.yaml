# The class for `storage.nfs`.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: nfs
  annotations: $annotations
allowVolumeExpansion: true
provisioner: nfs.csi.k8s.io
parameters:
  server: $server
  share: $share
mountOptions: $options
