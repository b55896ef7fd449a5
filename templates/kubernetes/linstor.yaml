# The pool on the nodes' `data_disks`, and the class that needs no DRBD.
apiVersion: piraeus.io/v1
kind: LinstorSatelliteConfiguration
metadata: {name: cozybake-pool}
spec:
  nodeSelector: $nodes
  storagePools:
    # The pool has no `source`: with one, LINSTOR would create it itself, by force.
    - name: $pool
      lvmThinPool: $lvm
      zfsPool: $zfs
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
allowVolumeExpansion: true
provisioner: linstor.csi.linbit.com
volumeBindingMode: WaitForFirstConsumer
parameters:
  linstor.csi.linbit.com/storagePool: $pool
  linstor.csi.linbit.com/layerList: storage
  linstor.csi.linbit.com/allowRemoteVolumeAccess: "false"
