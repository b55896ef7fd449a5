# Written by scripts/read-cozystack-images.
version: 1.6.2
installer:
- docker.io/alpine/k8s:1.36.2@sha256:44ef4942e171939b9c665a4a84beb80e2dcdb9a24330d4651cfdfd2e9deecc47
- ghcr.io/cozystack/cozystack/cozystack-operator:v1.6.2@sha256:41ea5ca9c6a7d471105920b09fc8ed68279b8ca0dbffe7f839dccd530b42e4c7
- ghcr.io/cozystack/cozystack/cozystack-packages@sha256:251626e80efad3e87561b138e03301d8b63c15a42895359716aa18802b04fed5
- ghcr.io/cozystack/cozystack/platform-migrations:v1.6.2@sha256:a34e7156a52dc55b27662917e5f9d5bbea671188d8db233296d0a98c800dc6c6
- ghcr.io/fluxcd/helm-controller:v1.5.0
- ghcr.io/fluxcd/kustomize-controller:v1.8.0
- ghcr.io/fluxcd/notification-controller:v1.8.0
- ghcr.io/fluxcd/source-controller:v1.8.0
- ghcr.io/fluxcd/source-watcher:v2.1.0
drbd_loaders:
  debian-12: quay.io/piraeusdatastore/drbd9-bookworm:v9.2.16
  ubuntu-22.04: quay.io/piraeusdatastore/drbd9-jammy:v9.2.16
  ubuntu-24.04: quay.io/piraeusdatastore/drbd9-noble:v9.2.16
  almalinux-8: quay.io/piraeusdatastore/drbd9-almalinux8:v9.2.16
  almalinux-9: quay.io/piraeusdatastore/drbd9-almalinux9:v9.2.16
  almalinux-10: quay.io/piraeusdatastore/drbd9-almalinux10:v9.2.16
  ol-8: quay.io/piraeusdatastore/drbd9-almalinux8:v9.2.16
  ol-9: quay.io/piraeusdatastore/drbd9-almalinux9:v9.2.16
  ol-10: quay.io/piraeusdatastore/drbd9-almalinux10:v9.2.16
  rhel-8: quay.io/piraeusdatastore/drbd9-almalinux8:v9.2.16
  rhel-9: quay.io/piraeusdatastore/drbd9-almalinux9:v9.2.16
  rhel-10: quay.io/piraeusdatastore/drbd9-almalinux10:v9.2.16
  rocky-8: quay.io/piraeusdatastore/drbd9-almalinux8:v9.2.16
  rocky-9: quay.io/piraeusdatastore/drbd9-almalinux9:v9.2.16
  rocky-10: quay.io/piraeusdatastore/drbd9-almalinux10:v9.2.16
  other: quay.io/piraeusdatastore/drbd9-noble:v9.2.16
of_kubernetes:
  hami:
  - registry.k8s.io/kube-scheduler
  linstor-scheduler:
  - registry.k8s.io/kube-scheduler
packages:
  backup-controller:
  - ghcr.io/cozystack/cozystack/backup-controller:v1.6.2@sha256:0774d068befce98dd067cb6239e5d37cb0b03b3d17a429e80caa46787d7f3726
  backupstrategy-controller:
  - ghcr.io/cozystack/cozystack/backupstrategy-controller:v1.6.2@sha256:390caeb8cabf80dfe9bcd9f38b4ed97f0e71c22af36496fb744cdc50bb9501fc
  bootbox:
  - quay.io/tinkerbell/smee:v0.15.1
  bootbox-application:
  - ghcr.io/cozystack/cozystack/matchbox:v1.6.2@sha256:d3db5e7b5eb146447c3be22845bc49e7322641a617d60dcd7803f502f0e93bb7
  bucket-application:
  - docker.io/clastix/kubectl:v1.32
  - ghcr.io/cozystack/cozystack/s3manager:v1.6.2@sha256:73665aaf7f5406b4a1e456d14060fe874e0ae2a436ba7fd3058fa73abff8a927
  capi-operator:
  - registry.k8s.io/capi-operator/cluster-api-operator:v0.19.0
  capi-provider-bootstrap-kubeadm:
  - ghcr.io/siderolabs/cluster-api-talos-controller:v0.6.12
  - registry.k8s.io/cluster-api/kubeadm-bootstrap-controller:v1.10.1
  capi-provider-core:
  - registry.k8s.io/cluster-api/cluster-api-controller:v1.10.1
  capi-provider-cp-kamaji:
  - ghcr.io/cozystack/cozystack/cluster-api-control-plane-provider-kamaji:v0.19.0-cozystack.0@sha256:e996a072eee1c74d71421ad82a8f898b38e9fe73fbe3a1308e3170399d863bc4
  capi-provider-infra-kubevirt:
  - quay.io/capk/capk-manager:v0.1.10
  cert-manager:
  - quay.io/jetstack/cert-manager-acmesolver:v1.20.2
  - quay.io/jetstack/cert-manager-cainjector:v1.20.2
  - quay.io/jetstack/cert-manager-controller:v1.20.2
  - quay.io/jetstack/cert-manager-startupapicheck:v1.20.2
  - quay.io/jetstack/cert-manager-webhook:v1.20.2
  clickhouse-application:
  - docker.io/clastix/kubectl:v1.32
  - docker.io/clickhouse/clickhouse-keeper:24.9.2.42
  - docker.io/clickhouse/clickhouse-server:24.9.2.42
  - ghcr.io/cozystack/cozystack/altinity-clickhouse-backup:v1.6.2@sha256:e890d78cd83968bdff9a36c9ca4312afc05e138af486e476da0a935f81f9b7a7
  - ghcr.io/cozystack/cozystack/clickhouse-backup:v1.6.2@sha256:8efef62d59fb82d39544823f81a797c2b9ac130a50241fee48e701161ce2670d
  clickhouse-operator:
  - docker.io/altinity/clickhouse-operator:0.25.2
  - docker.io/altinity/metrics-exporter:0.25.2
  clustersecret-operator:
  - ghcr.io/sap/clustersecret-operator/controller:v0.3.68
  - ghcr.io/sap/clustersecret-operator/webhook:v0.3.68
  cozy-proxy:
  - ghcr.io/cozystack/cozystack/cozy-proxy:v0.3.0
  cozystack-engine:
  - docker.io/alpine/k8s:1.36.2
  - docker.io/clastix/kubectl:v1.32
  - ghcr.io/cozystack/cozystack/cozystack-api:v1.6.2@sha256:8f412e6332e96370c678c776f663ff81b813bd84ed5b4303ecbd6a47dbba9a01
  - ghcr.io/cozystack/cozystack/cozystack-controller:v1.6.2@sha256:fd0cc8e40293f52ea12ac8a7933dc0104a828045f9d7a73b3a38095da86c40f7
  - ghcr.io/cozystack/cozystack/cozystack-ui:v1.6.2@sha256:051282dbc216ed4f7b237ee93f172a5c8f9302e549805b70373c849c7dea6c7b
  - ghcr.io/cozystack/cozystack/lineage-controller-webhook:v1.6.2@sha256:454e3da9468e578bf627210ea1ff664cf58b1f618edeaa158f52c9a930a44794
  - ghcr.io/cozystack/cozystack/token-proxy:v1.6.2@sha256:97124c012246c33cdcac60e8f884097b48c0081624716fe8161efc2b3ceeb2a8
  - quay.io/keycloak/keycloak:26.5.2
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  cozystack-scheduler:
  - ghcr.io/cozystack/cozystack/cozystack-scheduler:v0.3.0@sha256:89c285c5c5fe3ed8d7d597acf32fc9f045394e0f8efafd1878d6080cf112f6c2
  etcd-application:
  - docker.io/clastix/kubectl:v1.32
  - ghcr.io/ahrtr/etcd-defrag:v0.13.0
  - quay.io/coreos/etcd:v3.6.11
  etcd-operator:
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - ghcr.io/cozystack/etcd-operator:v0.5.4
  external-dns:
  - registry.k8s.io/external-dns/external-dns:v0.20.0
  external-dns-application:
  - registry.k8s.io/external-dns/external-dns:v0.20.0
  external-secrets-operator:
  - oci.external-secrets.io/external-secrets/external-secrets:v0.10.4
  flux-plunger:
  - ghcr.io/cozystack/cozystack/flux-plunger:latest@sha256:6a6ec938973e6583c5e1573f7d25beddc1852a6699a089116b2407e29a564a72
  flux-shard-operator:
  - ghcr.io/cozystack/cozystack/flux-shard-operator:v1.6.2@sha256:b59ec5d228575a0aee678b95b352270acf6020fb80caf9636ed690225b7858d7
  foundationdb-application:
  - docker.io/foundationdb/foundationdb-kubernetes-sidecar:7.3.63-1
  - docker.io/foundationdb/foundationdb:7.3.63
  foundationdb-operator:
  - docker.io/foundationdb/fdb-kubernetes-monitor:7.1.67
  - docker.io/foundationdb/fdb-kubernetes-monitor:7.3.63
  - docker.io/foundationdb/fdb-kubernetes-monitor:7.4.1
  - docker.io/foundationdb/fdb-kubernetes-operator:v2.30.0
  gateway-application:
  - docker.io/clastix/kubectl:v1.32
  goldpinger:
  - docker.io/bloomberg/goldpinger:3.10.2
  gpu-operator:
  - nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  - nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.14.0
  - nvcr.io/nvidia/cloud-native/nvidia-sandbox-device-plugin:v0.0.3
  - nvcr.io/nvidia/gpu-operator:v26.3.1
  - nvcr.io/nvidia/k8s-device-plugin:v0.19.0
  - nvcr.io/nvidia/k8s/container-toolkit:v1.19.0
  - nvcr.io/nvidia/k8s/dcgm-exporter:4.5.1-4.8.0-distroless
  - nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.5.0
  - registry.k8s.io/nfd/node-feature-discovery:v0.18.3
  grafana-operator:
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.6.2@sha256:cf8880fc5615e8c5309b31ad2624af206158958cf839d7f51dbf043ff7ceef21
  - ghcr.io/grafana/grafana-operator:v5.13.0
  hami:
  - docker.io/liangjw/kube-webhook-certgen:v1.1.1
  - docker.io/projecthami/hami:v2.9.0
  harbor-application:
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - docker.io/goharbor/harbor-core:v2.15.1
  - docker.io/goharbor/harbor-db:v2.15.1
  - docker.io/goharbor/harbor-jobservice:v2.15.1
  - docker.io/goharbor/harbor-portal:v2.15.1
  - docker.io/goharbor/harbor-registryctl:v2.15.1
  - docker.io/goharbor/redis-photon:v2.15.1
  - docker.io/goharbor/registry-photon:v2.15.1
  - docker.io/goharbor/trivy-adapter-photon:v2.15.1
  - docker.io/library/redis:6.2.6-alpine
  - docker.io/oliver006/redis_exporter:v1.55.0-alpine
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  hetzner-robotlb:
  - ghcr.io/intreecom/robotlb:0.0.6
  http-cache-application:
  - docker.io/library/haproxy:latest
  - ghcr.io/cozystack/cozystack/nginx-cache:v1.6.2@sha256:bd042a8a9789e8b21b12cb266e390484a3a48f4af6ca6e2d2864a8a83c74bd25
  ingress-application:
  - ghcr.io/cozystack/ingress-nginx-with-protobuf-exporter/controller:v1.11.2@sha256:beba8869ee370599e1f26557a9669ebdc9481c07b34059f348eb3e17b647e7e0
  - ghcr.io/kvaps/ingress-nginx-with-protobuf-exporter/protobuf-exporter:v1.11.2@sha256:6d9235a9ee6f2be1921db4687afbdcd85d145b087dd916b5a96455bdb5cff560
  - registry.k8s.io/defaultbackend-amd64:1.5
  ingress-nginx:
  - ghcr.io/cozystack/ingress-nginx-with-protobuf-exporter/controller:v1.11.2@sha256:beba8869ee370599e1f26557a9669ebdc9481c07b34059f348eb3e17b647e7e0
  - ghcr.io/kvaps/ingress-nginx-with-protobuf-exporter/protobuf-exporter:v1.11.2@sha256:6d9235a9ee6f2be1921db4687afbdcd85d145b087dd916b5a96455bdb5cff560
  - registry.k8s.io/defaultbackend-amd64:1.5
  kafka-operator:
  - quay.io/strimzi/kafka:0.45.1-rc1-kafka-3.8.0
  - quay.io/strimzi/kafka:0.45.1-rc1-kafka-3.8.1
  - quay.io/strimzi/kafka:0.45.1-rc1-kafka-3.9.0
  - quay.io/strimzi/kafka:0.45.1-rc1-kafka-3.9.1
  - quay.io/strimzi/operator:0.45.1-rc1
  kamaji:
  - ghcr.io/cozystack/cozystack/kamaji:v1.6.2@sha256:dd81f5b76208e11665f2d2eed00396653c32182079ee53f44169074ac35d62ed
  keycloak:
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - quay.io/keycloak/keycloak:26.6.3
  keycloak-operator:
  - ghcr.io/cozystack/cozystack/keycloak-operator:latest@sha256:27279247dfbd2d1e86fc4e827d34c891880ca65eefd75da1701bc0a1adf865a9
  kubeovn-plunger:
  - ghcr.io/cozystack/cozystack/kubeovn-plunger:v1.6.2@sha256:6f38f72c16f86a5937630ba58ee42afca2fd8f14dfe45bb79670f9a4a8447b60
  kubeovn-webhook:
  - ghcr.io/cozystack/cozystack/kubeovn-webhook:v1.6.2@sha256:8abc089c4469b6572d7eb6cba1bd87528dc1298101a2250d4b351d6ba0ca0620
  kubernetes-application:
  - cr.fluentbit.io/fluent/fluent-bit:3.2.8
  - docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
  - docker.io/clastix/kubectl:v1.32
  - docker.io/library/busybox:1.37.0@sha256:1487d0af5f52b4ba31c7e465126ee2123fe3f2305d638e7827681e7cf6c83d5e
  - docker.io/velero/velero-plugin-for-aws:v1.14.1
  - docker.io/velero/velero:v1.18.1
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/operator:v0.68.4
  - docker.io/victoriametrics/vmagent:v1.136.0
  - ghcr.io/controlplaneio-fluxcd/flux-operator:v0.50.0
  - ghcr.io/cozystack/cozystack/cilium:v1.6.2@sha256:136a7dfff4d6adcd448424c2354144160028a8e96eb6558b917fd3ee6d7b39fe
  - ghcr.io/cozystack/cozystack/cluster-autoscaler:v1.6.2@sha256:e77ff02b328e4e119439efd1edd3aa71e9325fabf10a4a84b03a87d12d90b308
  - ghcr.io/cozystack/cozystack/kubevirt-cloud-provider:v1.6.2@sha256:f005b99041d191eed9dde98f9f6691ba2d0cbfa1b3b0b2fe4b32cc0fdba74acf
  - ghcr.io/cozystack/cozystack/kubevirt-csi-driver:v1.6.2@sha256:0fe6808c5857493a0d7e98344a2bcdfc3fea34917386fc654c03328fc11afe2e
  - ghcr.io/cozystack/cozystack/talos-csr-signer:v1.6.2@sha256:7051e90245cb446ce4deb857d4337e2fd69ce84436243ba60939d374defc2a07
  - ghcr.io/cozystack/ingress-nginx-with-protobuf-exporter/controller:v1.11.2@sha256:beba8869ee370599e1f26557a9669ebdc9481c07b34059f348eb3e17b647e7e0
  - ghcr.io/kvaps/ingress-nginx-with-protobuf-exporter/protobuf-exporter:v1.11.2@sha256:6d9235a9ee6f2be1921db4687afbdcd85d145b087dd916b5a96455bdb5cff560
  - ghcr.io/lexfrei/ouroboros:0.8.1@sha256:cf285fe6f1eff6ac34e45871d4eef9c2f3ef590d76a6fc272019a9387519891d
  - mirror.gcr.io/alpine/kubectl:1.36.1
  - quay.io/brancz/kube-rbac-proxy:v0.22.0
  - quay.io/cilium/cilium-envoy:v1.36.8-1781157951-a7f42a3390781539911b5b9107881b35ecc4e752@sha256:326f872e19ce8aa45170efbf583b3f301586ba3feead14b864676d4baf3b45ed
  - quay.io/cilium/operator-generic:v1.19.5@sha256:be848a365776e07d0c5a895eda7aec928ddc52a5a1fa2f432fd7a286609e1db4
  - quay.io/jetstack/cert-manager-acmesolver:v1.20.2
  - quay.io/jetstack/cert-manager-cainjector:v1.20.2
  - quay.io/jetstack/cert-manager-controller:v1.20.2
  - quay.io/jetstack/cert-manager-startupapicheck:v1.20.2
  - quay.io/jetstack/cert-manager-webhook:v1.20.2
  - quay.io/kubevirt/kubevirt-velero-plugin:v0.9.0
  - quay.io/openshift/origin-csi-external-attacher:latest
  - quay.io/openshift/origin-csi-external-provisioner:latest
  - quay.io/openshift/origin-csi-livenessprobe:latest
  - quay.io/openshift/origin-csi-node-driver-registrar:latest
  - quay.io/prometheus/node-exporter:v1.9.0
  - registry.k8s.io/autoscaling/vpa-admission-controller:1.5.1
  - registry.k8s.io/autoscaling/vpa-recommender:1.5.1
  - registry.k8s.io/autoscaling/vpa-updater:1.5.1
  - registry.k8s.io/coredns/coredns:v1.12.4
  - registry.k8s.io/defaultbackend-amd64:1.5
  - registry.k8s.io/kas-network-proxy/proxy-agent:v0.34.0
  - registry.k8s.io/kas-network-proxy/proxy-server:v0.34.0
  - registry.k8s.io/kube-apiserver:v1.35.6
  - registry.k8s.io/kube-controller-manager:v1.35.6
  - registry.k8s.io/kube-scheduler:v1.35.6
  - registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.15.0
  - registry.k8s.io/metrics-server/metrics-server:v0.7.2
  - registry.k8s.io/sig-storage/csi-resizer:v1.13.1
  - registry.k8s.io/sig-storage/csi-snapshotter:v8.3.0
  - registry.k8s.io/sig-storage/snapshot-controller:v8.3.0
  kubernetes-nodes-application:
  - docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
  kuberture:
  - ghcr.io/lexfrei/kuberture:0.1.1@sha256:4f265331d65f6e5afc1bf6325e7ab62f2004fc75c0587978e41321f816105fbf
  kubevirt:
  - quay.io/kubevirt/virt-api:v1.8.4
  - quay.io/kubevirt/virt-controller:v1.8.4
  - quay.io/kubevirt/virt-exportproxy:v1.8.4
  - quay.io/kubevirt/virt-exportserver:v1.8.4
  - quay.io/kubevirt/virt-handler:v1.8.4
  - quay.io/kubevirt/virt-launcher:v1.8.4
  - quay.io/kubevirt/virt-operator:v1.8.4
  kubevirt-cdi:
  - quay.io/kubevirt/cdi-apiserver:v1.64.0
  - quay.io/kubevirt/cdi-cloner:v1.64.0
  - quay.io/kubevirt/cdi-controller:v1.64.0
  - quay.io/kubevirt/cdi-importer:v1.64.0
  - quay.io/kubevirt/cdi-operator:v1.64.0
  - quay.io/kubevirt/cdi-uploadproxy:v1.64.0
  - quay.io/kubevirt/cdi-uploadserver:v1.64.0
  linstor:
  - ghcr.io/cozystack/cozystack/linstor-csi:v1.6.2@sha256:3228487ae861ddf02cac984289f8c377fc9e66a71fb3c387e9af9f72c1dbc78b
  - ghcr.io/cozystack/cozystack/piraeus-server:v1.6.2@sha256:82d2234181ac8d5942e57286101b242a08fbcc49a9bf37d5df529921624fdca9
  - quay.io/piraeusdatastore/drbd-reactor:v1.10.0
  - quay.io/piraeusdatastore/drbd-shutdown-guard:v1.1.1
  - quay.io/piraeusdatastore/ktls-utils:v1.2.1
  - quay.io/piraeusdatastore/linstor-affinity-controller:v1.3.0
  - quay.io/piraeusdatastore/piraeus-csi-nfs-server:v1.10.3
  - quay.io/piraeusdatastore/piraeus-csi:v1.10.3
  - quay.io/piraeusdatastore/piraeus-ha-controller:v1.3.1
  - quay.io/piraeusdatastore/piraeus-operator:v2.10.2
  - quay.io/piraeusdatastore/piraeus-server:v1.32.3
  - registry.k8s.io/sig-storage/csi-attacher:v4.10.0
  - registry.k8s.io/sig-storage/csi-external-health-monitor-controller:v0.16.0
  - registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0
  - registry.k8s.io/sig-storage/csi-provisioner:v6.1.0
  - registry.k8s.io/sig-storage/csi-resizer:v2.0.0
  - registry.k8s.io/sig-storage/csi-snapshotter:v8.4.0
  - registry.k8s.io/sig-storage/livenessprobe:v2.17.0
  linstor-gui:
  - ghcr.io/cozystack/cozystack/linstor-gui:v1.6.2@sha256:6e11829de86709f5e21636cdd1a1ada1239a7dcc1741f91e9d95d9f6ade603a2
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  linstor-scheduler:
  - quay.io/piraeusdatastore/linstor-scheduler-extender:v0.3.6
  local-ccm:
  - ghcr.io/cozystack/local-ccm:v0.3.0
  mariadb-application:
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - docker.io/library/mariadb:11.8.5
  - docker.io/prom/mysqld-exporter:v0.15.1
  - ghcr.io/cozystack/cozystack/mariadb-backup:v1.6.2@sha256:1de944b5c4fbeef94004b8620b0865aa7886a692dacb23d50c8f9b31fbeece07
  mariadb-operator:
  - docker-registry1.mariadb.com/library/mariadb:11.8.2
  - docker-registry3.mariadb.com/mariadb-operator/mariadb-operator:25.10.2
  - docker.io/prom/mysqld-exporter:v0.15.1
  metallb:
  - ghcr.io/cozystack/cozystack/metallb-controller:v1.6.2@sha256:9d8ba76cdb9c7c6221334ad05d706dee22b138b3e90c1fe8fc884925b7480c02
  - ghcr.io/cozystack/cozystack/metallb-speaker:v1.6.2@sha256:87df3c82d0b6ea223b26fd5d6fbba6e940c13e56418dfc1cd90863d145795be9
  - quay.io/frrouting/frr:10.4.3
  - quay.io/metallb/frr-k8s:v0.0.25
  metrics-server:
  - registry.k8s.io/metrics-server/metrics-server:v0.7.2
  mongodb-application:
  - docker.io/percona/percona-backup-mongodb:2.11.0
  - docker.io/percona/percona-server-mongodb:8.0.17-6
  - docker.io/percona/pmm-client:2.44.1
  mongodb-operator:
  - docker.io/percona/percona-server-mongodb-operator:1.22.0
  monitoring:
  - docker.io/alerta/alerta-web:9.1.0
  - docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - docker.io/prom/alertmanager:v0.31.0
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/operator:v0.68.4
  - docker.io/victoriametrics/victoria-logs:v1.47.0
  - docker.io/victoriametrics/vmalert:v1.136.0
  - docker.io/victoriametrics/vminsert:v1.136.0-cluster
  - docker.io/victoriametrics/vmselect:v1.136.0-cluster
  - docker.io/victoriametrics/vmstorage:v1.136.0-cluster
  - ghcr.io/cloudnative-pg/cloudnative-pg:1.28.2
  - ghcr.io/cloudnative-pg/plugin-barman-cloud-sidecar:v0.13.0
  - ghcr.io/cloudnative-pg/plugin-barman-cloud:v0.13.0
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.6.2@sha256:cf8880fc5615e8c5309b31ad2624af206158958cf839d7f51dbf043ff7ceef21
  - ghcr.io/cozystack/cozystack/grafana:v1.6.2@sha256:63c90beb8bf31f49820f529c74ebeb9e8be10acb02c45ac517844aecdfd1a4f2
  - ghcr.io/grafana/grafana-operator:v5.13.0
  - registry.k8s.io/autoscaling/vpa-admission-controller:1.5.1
  - registry.k8s.io/autoscaling/vpa-recommender:1.5.1
  - registry.k8s.io/autoscaling/vpa-updater:1.5.1
  monitoring-agents:
  - cr.fluentbit.io/fluent/fluent-bit:3.2.8
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/vmagent:v1.136.0
  - quay.io/brancz/kube-rbac-proxy:v0.22.0
  - quay.io/prometheus/node-exporter:v1.9.0
  - registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.15.0
  monitoring-application:
  - docker.io/alerta/alerta-web:9.1.0
  - docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
  - docker.io/clastix/kubectl:v1.32
  - docker.io/prom/alertmanager:v0.31.0
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/victoria-logs:v1.47.0
  - docker.io/victoriametrics/vmalert:v1.136.0
  - docker.io/victoriametrics/vminsert:v1.136.0-cluster
  - docker.io/victoriametrics/vmselect:v1.136.0-cluster
  - docker.io/victoriametrics/vmstorage:v1.136.0-cluster
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/grafana:v1.6.2@sha256:63c90beb8bf31f49820f529c74ebeb9e8be10acb02c45ac517844aecdfd1a4f2
  multus:
  - ghcr.io/cozystack/cozystack/multus-cni:v1.6.2@sha256:f94fdd68d674a1f8c8a2b45fa8fd4b478fc632e66fa147aea73a6b60b721920c
  nats-application:
  - docker.io/library/nats:2.11.10-alpine
  - docker.io/natsio/nats-box:0.19.2
  - docker.io/natsio/nats-server-config-reloader:0.20.1
  - docker.io/natsio/prometheus-nats-exporter:0.17.3
  networking:
  - ghcr.io/cozystack/cozystack/cilium:v1.6.2@sha256:136a7dfff4d6adcd448424c2354144160028a8e96eb6558b917fd3ee6d7b39fe
  - ghcr.io/cozystack/cozystack/kubeovn:v1.15.10@sha256:741299cbd0081a786a6b60c460fa3156b3a42a38141c559dd8ac031f50c5504f
  - quay.io/cilium/cilium-envoy:v1.36.8-1781157951-a7f42a3390781539911b5b9107881b35ecc4e752@sha256:326f872e19ce8aa45170efbf583b3f301586ba3feead14b864676d4baf3b45ed
  - quay.io/cilium/operator-generic:v1.19.5@sha256:be848a365776e07d0c5a895eda7aec928ddc52a5a1fa2f432fd7a286609e1db4
  nfs-driver:
  - registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0
  - registry.k8s.io/sig-storage/csi-provisioner:v6.1.0
  - registry.k8s.io/sig-storage/csi-resizer:v2.0.0
  - registry.k8s.io/sig-storage/csi-snapshotter:v8.4.0
  - registry.k8s.io/sig-storage/livenessprobe:v2.17.0
  - registry.k8s.io/sig-storage/nfsplugin:v4.13.3
  objectstorage-controller:
  - ghcr.io/cozystack/cozystack/objectstorage-controller:v1.6.2@sha256:0d9ff6c2a3453fdc7e72894bbfdd3e5a292be78342c7c5352f655c976c3b7f0b
  openbao-application:
  - quay.io/openbao/openbao:2.5.1
  opensearch-application:
  - docker.io/library/busybox:latest
  - docker.io/opensearchproject/opensearch-dashboards:2.11.1
  - docker.io/opensearchproject/opensearch:2.11.1
  opensearch-operator:
  - docker.io/opensearchproject/opensearch-operator:2.8.0
  - quay.io/brancz/kube-rbac-proxy:v0.15.0
  ouroboros:
  - ghcr.io/lexfrei/ouroboros:0.8.1@sha256:cf285fe6f1eff6ac34e45871d4eef9c2f3ef590d76a6fc272019a9387519891d
  - mirror.gcr.io/alpine/kubectl:1.36.1
  postgres-application:
  - ghcr.io/cloudnative-pg/postgresql:18.1
  postgres-operator:
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - ghcr.io/cloudnative-pg/cloudnative-pg:1.28.2
  - ghcr.io/cloudnative-pg/plugin-barman-cloud-sidecar:v0.13.0
  - ghcr.io/cloudnative-pg/plugin-barman-cloud:v0.13.0
  qdrant-application:
  - docker.io/clastix/kubectl:v1.32
  - docker.io/qdrant/qdrant:v1.16.3
  rabbitmq-application:
  - docker.io/library/rabbitmq:4.2.4-management
  rabbitmq-operator:
  - docker.io/rabbitmqoperator/cluster-operator:2.9.0
  - docker.io/rabbitmqoperator/messaging-topology-operator:1.14.2
  redis-application:
  - docker.io/library/redis:6.2.6-alpine
  - docker.io/library/redis:8.4.0
  - docker.io/oliver006/redis_exporter:v1.55.0-alpine
  redis-operator:
  - ghcr.io/cozystack/cozystack/redis-operator:v1.3.0-rc1@sha256:a4012e6a1b5daaedb57cc27edfdbff52124de4164b5ec0ee53c5ce5710ef4c25
  reloader:
  - ghcr.io/stakater/reloader:v1.3.0
  seaweedfs-application:
  - docker.io/alpine/k8s:1.36.2
  - docker.io/chrislusf/seaweedfs:4.31
  - docker.io/clastix/kubectl:v1.32
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/objectstorage-sidecar:v1.6.2@sha256:ef3c154c1a6dd1ac9fa1b0763a2bd23707d68f2f16f16a97ebf331f3646b53ce
  - ghcr.io/seaweedfs/seaweedfs-cosi-driver:v0.3.1
  securitygroup-controller:
  - ghcr.io/cozystack/cozystack/securitygroup-controller:v1.6.2@sha256:b1c7153a93344318ec96363c6802e20a93c559ac0586d4ea6eabd8d95baa324b
  snapshot-controller:
  - registry.k8s.io/sig-storage/snapshot-controller:v8.0.1
  - registry.k8s.io/sig-storage/snapshot-validation-webhook:v8.0.1
  tcp-balancer-application:
  - docker.io/library/haproxy:latest
  telepresence:
  - docker.io/curlimages/curl:8.1.1
  - docker.io/datawire/ambassador-telepresence-manager:2.16.1
  tenant-application:
  - docker.io/clastix/kubectl:v1.32
  velero:
  - docker.io/velero/velero-plugin-for-aws:v1.14.1
  - docker.io/velero/velero:v1.18.1
  - quay.io/kubevirt/kubevirt-velero-plugin:v0.9.0
  vertical-pod-autoscaler:
  - registry.k8s.io/autoscaling/vpa-admission-controller:1.5.1
  - registry.k8s.io/autoscaling/vpa-recommender:1.5.1
  - registry.k8s.io/autoscaling/vpa-updater:1.5.1
  victoria-metrics-operator:
  - docker.io/victoriametrics/operator:v0.68.4
  vm-disk-application:
  - docker.io/alpine/k8s:1.36.2
  vm-instance-application:
  - docker.io/alpine/k8s:1.36.2
  vpn-application:
  - quay.io/outline/shadowbox:stable
