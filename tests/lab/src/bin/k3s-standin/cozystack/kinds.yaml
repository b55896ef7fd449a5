# The fields that cozybake has reason to write. The API server refuses any other.
Package:
  group: cozystack.io
  version: v1alpha1
  plural: packages
  scope: Cluster
  spec:
    type: object
    properties:
      variant: &string {type: string}
      ignoreDependencies: &strings {type: array, items: {type: string}}
      components:
        type: object
        additionalProperties:
          type: object
          properties:
            enabled: &boolean {type: boolean}
            values: &free {type: object, x-kubernetes-preserve-unknown-fields: true}
PackageSource:
  {group: cozystack.io, version: v1alpha1, plural: packagesources, scope: Cluster, spec: {type: object}}
HelmRelease:
  {group: helm.toolkit.fluxcd.io, version: v2, plural: helmreleases, scope: Namespaced, spec: *free}
Tenant:
  group: apps.cozystack.io
  version: v1alpha1
  plural: tenants
  scope: Namespaced
  spec:
    type: object
    properties: {host: *string, ingress: *boolean, monitoring: *boolean, etcd: *boolean, seaweedfs: *boolean}
LinstorSatelliteConfiguration:
  group: piraeus.io
  version: v1
  plural: linstorsatelliteconfigurations
  scope: Cluster
  spec:
    type: object
    properties:
      nodeSelector: {type: object, additionalProperties: {type: string}}
      nodeAffinity: *free
      podTemplate: *free
      patches: &objects {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      properties: *objects
      storagePools:
        type: array
        items:
          type: object
          required: [name]
          properties:
            name: {type: string, minLength: 3}
            properties: *objects
            lvmPool: {type: object, properties: {volumeGroup: *string}}
            lvmThinPool: {type: object, properties: {volumeGroup: *string, thinPool: *string}}
            zfsPool: {type: object, properties: {zPool: *string}}
            zfsThinPool: {type: object, properties: {zPool: *string}}
            source: {type: object, properties: {hostDevices: *strings}}
LinstorSatellite:
  {group: piraeus.io, version: v1, plural: linstorsatellites, scope: Cluster, spec: *free}
IPAddressPool:
  group: metallb.io
  version: v1beta1
  plural: ipaddresspools
  scope: Namespaced
  spec:
    type: object
    required: [addresses]
    properties: {addresses: *strings, autoAssign: *boolean, avoidBuggyIPs: *boolean}
L2Advertisement:
  group: metallb.io
  version: v1beta1
  plural: l2advertisements
  scope: Namespaced
  spec:
    type: object
    properties: {ipAddressPools: *strings, interfaces: *strings, nodeSelectors: *objects}
BGPAdvertisement:
  group: metallb.io
  version: v1beta1
  plural: bgpadvertisements
  scope: Namespaced
  spec:
    type: object
    properties: {ipAddressPools: *strings, peers: *strings, communities: *strings, nodeSelectors: *objects}
BGPPeer:
  group: metallb.io
  version: v1beta2
  plural: bgppeers
  scope: Namespaced
  spec:
    type: object
    required: [myASN]
    properties:
      myASN: &asn {type: integer, minimum: 0, maximum: 4294967295}
      peerASN: *asn
      peerAddress: *string
      peerPort: {type: integer, minimum: 1, maximum: 16384}
      sourceAddress: *string
      password: *string
      ebgpMultiHop: *boolean
      nodeSelectors: *objects
OCIRepository:
  {group: source.toolkit.fluxcd.io, version: v1, plural: ocirepositories, scope: Namespaced, spec: *free}
ClusterIssuer:
  group: cert-manager.io
  version: v1
  plural: clusterissuers
  scope: Cluster
  spec: {type: object, properties: {selfSigned: {type: object}}}
CiliumNode:
  {group: cilium.io, version: v2, plural: ciliumnodes, scope: Cluster, spec: {type: object}}
CiliumClusterwideNetworkPolicy:
  group: cilium.io
  version: v2
  plural: ciliumclusterwidenetworkpolicies
  scope: Cluster
  spec:
    type: object
    properties:
      nodeSelector: *free
      ingress: *objects
      ingressDeny:
        type: array
        items:
          type: object
          properties:
            fromEntities: *strings
            fromCIDR: {type: array, items: {type: string, format: cidr}}
            toPorts: *objects
