# The class that DRBD replicates.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: replicated
allowVolumeExpansion: true
provisioner: linstor.csi.linbit.com
volumeBindingMode: Immediate
parameters:
  linstor.csi.linbit.com/storagePool: $pool
  linstor.csi.linbit.com/layerList: drbd storage
  linstor.csi.linbit.com/allowRemoteVolumeAccess: "true"
  linstor.csi.linbit.com/autoPlace: $replicas
  property.linstor.csi.linbit.com/DrbdOptions/auto-quorum: suspend-io
  property.linstor.csi.linbit.com/DrbdOptions/Resource/on-no-data-accessible: suspend-io
  property.linstor.csi.linbit.com/DrbdOptions/Resource/on-suspended-primary-outdated: force-secondary
  property.linstor.csi.linbit.com/DrbdOptions/Net/rr-conflict: retry-connect
