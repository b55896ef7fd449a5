# Written by scripts/read-cozystack-images.
version: 1.5.0
installer:
- docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
- ghcr.io/cozystack/cozystack/cozystack-operator:v1.5.0@sha256:05027a381a8a97276ec426dabb87e1b7df753d4d76925b68e2dd8819f7eb22df
- ghcr.io/cozystack/cozystack/cozystack-packages@sha256:e2e7bc7664a9799332dc8d59ae312879ba3675929edfc0fd6ce005ec41cbeb7b
- ghcr.io/cozystack/cozystack/platform-migrations:v1.5.0@sha256:8bf61f17e99eb4a3365394e3d97ac52a1d68cc84aa104894ecb09de25721dc1d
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
  - ghcr.io/cozystack/cozystack/backup-controller:v1.5.0@sha256:11d55b79cf136f9ec161410e2357dde7bc063246f905d5ac962ad8432af04962
  backupstrategy-controller:
  - ghcr.io/cozystack/cozystack/backupstrategy-controller:v1.5.0@sha256:d965283f935e4b24b655bc76e37dcb3b731bec832bb5c2e3e407b0284c7526a3
  bootbox:
  - quay.io/tinkerbell/smee:v0.15.1
  bootbox-application:
  - ghcr.io/cozystack/cozystack/matchbox:v1.5.0@sha256:69e89917f3213484c77b1e1948309c340be871245ec5e5cf9850db4f88202e13
  bucket-application:
  - ghcr.io/cozystack/cozystack/s3manager:v1.5.0@sha256:8b36ab67904e34b2fb843b964c20d4822f3a6673f6745afb6a834efd02e017e2
  capi-operator:
  - registry.k8s.io/capi-operator/cluster-api-operator:v0.19.0
  capi-provider-bootstrap-kubeadm:
  - registry.k8s.io/cluster-api/kubeadm-bootstrap-controller:v1.10.1
  capi-provider-core:
  - registry.k8s.io/cluster-api/cluster-api-controller:v1.10.1
  capi-provider-cp-kamaji:
  - docker.io/clastix/cluster-api-control-plane-provider-kamaji:v0.16.0
  capi-provider-infra-kubevirt:
  - quay.io/capk/capk-manager:v0.1.10
  cert-manager:
  - quay.io/jetstack/cert-manager-acmesolver:v1.20.2
  - quay.io/jetstack/cert-manager-cainjector:v1.20.2
  - quay.io/jetstack/cert-manager-controller:v1.20.2
  - quay.io/jetstack/cert-manager-startupapicheck:v1.20.2
  - quay.io/jetstack/cert-manager-webhook:v1.20.2
  clickhouse-application:
  - docker.io/clickhouse/clickhouse-keeper:24.9.2.42
  - docker.io/clickhouse/clickhouse-server:24.9.2.42
  - ghcr.io/cozystack/cozystack/altinity-clickhouse-backup:v1.5.0@sha256:65d15779d062680ddb69210c1dfaf8920ea4be2beb069d028bcb5934870a4d72
  - ghcr.io/cozystack/cozystack/clickhouse-backup:v1.5.0@sha256:8efef62d59fb82d39544823f81a797c2b9ac130a50241fee48e701161ce2670d
  clickhouse-operator:
  - docker.io/altinity/clickhouse-operator:0.25.2
  - docker.io/altinity/metrics-exporter:0.25.2
  clustersecret-operator:
  - ghcr.io/sap/clustersecret-operator/controller:v0.3.68
  - ghcr.io/sap/clustersecret-operator/webhook:v0.3.68
  cozy-proxy:
  - ghcr.io/cozystack/cozystack/cozy-proxy:v0.3.0
  cozystack-engine:
  - docker.io/alpine/k8s:1.33.4
  - docker.io/clastix/kubectl:v1.32
  - ghcr.io/cozystack/cozystack/cozystack-api:v1.5.0@sha256:ef50b155e419cf8f0b4d57af9fa385ecbacd5c1248f13591ffcca75c2f9f2a07
  - ghcr.io/cozystack/cozystack/cozystack-controller:v1.5.0@sha256:d3be63579fcabfa802a61ff2f4c2f54d5d6d52c1cbcdff52a3f14d101ca85afc
  - ghcr.io/cozystack/cozystack/cozystack-ui:v1.5.0@sha256:f0329ac5689447d3aec0e4d420196f42bda466a7789312ac5ce9b11405f1948d
  - ghcr.io/cozystack/cozystack/lineage-controller-webhook:v1.5.0@sha256:5868789439d1384cf78d9fb2f20d5457060b0d5dfcc4f93f96a13ea27ed73b81
  - ghcr.io/cozystack/cozystack/token-proxy:v1.5.0@sha256:0382e8a9014a842d2eddf1bac5b598f42a4ada7a9be673d9272f1610d47631c4
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  cozystack-scheduler:
  - ghcr.io/cozystack/cozystack/cozystack-scheduler:v0.3.0@sha256:89c285c5c5fe3ed8d7d597acf32fc9f045394e0f8efafd1878d6080cf112f6c2
  etcd-application:
  - ghcr.io/ahrtr/etcd-defrag:v0.13.0
  - quay.io/coreos/etcd:v3.5.12
  etcd-operator:
  - ghcr.io/aenix-io/etcd-operator:v0.4.5
  - quay.io/brancz/kube-rbac-proxy:v0.18.1
  external-dns:
  - registry.k8s.io/external-dns/external-dns:v0.20.0
  external-dns-application:
  - registry.k8s.io/external-dns/external-dns:v0.20.0
  external-secrets-operator:
  - oci.external-secrets.io/external-secrets/external-secrets:v0.10.4
  flux-plunger:
  - ghcr.io/cozystack/cozystack/flux-plunger:latest@sha256:6a6ec938973e6583c5e1573f7d25beddc1852a6699a089116b2407e29a564a72
  flux-shard-operator:
  - ghcr.io/cozystack/cozystack/flux-shard-operator:v1.5.0@sha256:22f99597b1d21a913cb7b81f2faa3cdb983f2121164d220955d4d6e120ef4cd3
  foundationdb-application:
  - docker.io/foundationdb/foundationdb-kubernetes-sidecar:7.3.63-1
  - docker.io/foundationdb/foundationdb:7.3.63
  foundationdb-operator:
  - docker.io/foundationdb/fdb-kubernetes-monitor:7.1.67
  - docker.io/foundationdb/fdb-kubernetes-monitor:7.3.63
  - docker.io/foundationdb/fdb-kubernetes-monitor:7.4.1
  - docker.io/foundationdb/fdb-kubernetes-operator:v2.13.0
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
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.5.0@sha256:f56dc47b970ebf4720c555468aabfb0f6bad4e15efa5bbd6644bf3e5ae9d843e
  - ghcr.io/grafana/grafana-operator:v5.13.0
  hami:
  - docker.io/liangjw/kube-webhook-certgen:v1.1.1
  - docker.io/projecthami/hami:v2.8.1
  harbor-application:
  - docker.io/goharbor/harbor-core:v2.14.2
  - docker.io/goharbor/harbor-db:v2.14.2
  - docker.io/goharbor/harbor-jobservice:v2.14.2
  - docker.io/goharbor/harbor-portal:v2.14.2
  - docker.io/goharbor/harbor-registryctl:v2.14.2
  - docker.io/goharbor/redis-photon:v2.14.2
  - docker.io/goharbor/registry-photon:v2.14.2
  - docker.io/goharbor/trivy-adapter-photon:v2.14.2
  - docker.io/library/redis:6.2.6-alpine
  - docker.io/oliver006/redis_exporter:v1.55.0-alpine
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  hetzner-robotlb:
  - ghcr.io/intreecom/robotlb:0.0.6
  http-cache-application:
  - docker.io/library/haproxy:latest
  - ghcr.io/cozystack/cozystack/nginx-cache:v1.5.0@sha256:6468799a55dacc6026198db15fa0c8add516cc481e89c47d107427b0f2ea1626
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
  - ghcr.io/cozystack/cozystack/kamaji:v1.5.0@sha256:130d5013a9b35be0013b96efefc656210cc30c6fe92a8c39c9d2ab8d47f791e0
  keycloak:
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - quay.io/keycloak/keycloak:26.5.2
  keycloak-operator:
  - ghcr.io/cozystack/cozystack/keycloak-operator:latest@sha256:27279247dfbd2d1e86fc4e827d34c891880ca65eefd75da1701bc0a1adf865a9
  kubeovn-plunger:
  - ghcr.io/cozystack/cozystack/kubeovn-plunger:v1.5.0@sha256:908b5903c014f6fa4348f57b1fced929a2ba823aadfbcda7ad9b76134bcf3fce
  kubeovn-webhook:
  - ghcr.io/cozystack/cozystack/kubeovn-webhook:v1.5.0@sha256:ca354b6c2ae6f648bc63798d19a1316fe37cb142246bf08ebb7ce27e6e8f21b2
  kubernetes-application:
  - cr.fluentbit.io/fluent/fluent-bit:3.2.8
  - docker.io/clastix/kubectl:v1.32
  - docker.io/library/busybox:1.37.0@sha256:1487d0af5f52b4ba31c7e465126ee2123fe3f2305d638e7827681e7cf6c83d5e
  - docker.io/velero/velero-plugin-for-aws:v1.12.1
  - docker.io/velero/velero:v1.17.0
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/operator:v0.68.4
  - docker.io/victoriametrics/vmagent:v1.136.0
  - ghcr.io/controlplaneio-fluxcd/flux-operator:v0.50.0
  - ghcr.io/cozystack/cozystack/cilium:v1.5.0@sha256:94dc74c9301f0da5695c80e77b77ee0486ad0086b5be60a94136a2cafd410b73
  - ghcr.io/cozystack/cozystack/cluster-autoscaler:v1.5.0@sha256:1767a51cf78d6700cb0b39ea1562b1443421afa416cb6d85e724225499859616
  - ghcr.io/cozystack/cozystack/kubevirt-cloud-provider:v1.5.0@sha256:c7224442a074a6a5e7af7ddec14be6cabf8ae9dd2569bfa38794a0dce9188ef9
  - ghcr.io/cozystack/cozystack/kubevirt-csi-driver:v1.5.0@sha256:dad088fc04cc54af6d5f487ca9296669331a5345f143ed64cd9027b1bb20b5de
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.30-v1.5.0@sha256:98b80b2d18cb1384c96b95e1c8b869618f1a6e21962dcc1ab2dc874e5dff71dd
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.31-v1.5.0@sha256:dd0094f5b43e00538ca236110f89792cb5aafa234626518f3bdae353b0060f70
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.32-v1.5.0@sha256:99f400892d464afc66289c7ac7f9db3e50ef664376dba262fd181252498622a9
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.33-v1.5.0@sha256:57ca7239396346ff55293588f8f3b10c11a8e8bd0a9f0198c05343582db6c184
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.34-v1.5.0@sha256:1f0af945d8c42af3bef9e17149e1530e3afc4d95ff79434dc81ba0fe729d7574
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.35-v1.5.0@sha256:aaf3993143e6f1f60a5e758dcb8e134a2c56c0bef3b44763dd097a5134b12cf2
  - ghcr.io/cozystack/ingress-nginx-with-protobuf-exporter/controller:v1.11.2@sha256:beba8869ee370599e1f26557a9669ebdc9481c07b34059f348eb3e17b647e7e0
  - ghcr.io/kvaps/ingress-nginx-with-protobuf-exporter/protobuf-exporter:v1.11.2@sha256:6d9235a9ee6f2be1921db4687afbdcd85d145b087dd916b5a96455bdb5cff560
  - ghcr.io/lexfrei/ouroboros:0.8.0@sha256:9fe97093056d0bd05db667831a2a6270087ee648634d594e104c2d73f8aaa8ad
  - mirror.gcr.io/alpine/kubectl:1.36.0
  - quay.io/brancz/kube-rbac-proxy:v0.11.0
  - quay.io/cilium/cilium-envoy:v1.36.6-1776000132-2437d2edeaf4d9b56ef279bd0d71127440c067aa@sha256:ba0ab8adac082d50d525fd2c5ba096c8facea3a471561b7c61c7a5b9c2e0de0d
  - quay.io/cilium/operator-generic:v1.19.3@sha256:205b09b0ed6accbf9fe688d312a9f0fcfc6a316fc081c23fbffb472af5dd62cd
  - quay.io/jetstack/cert-manager-acmesolver:v1.20.2
  - quay.io/jetstack/cert-manager-cainjector:v1.20.2
  - quay.io/jetstack/cert-manager-controller:v1.20.2
  - quay.io/jetstack/cert-manager-startupapicheck:v1.20.2
  - quay.io/jetstack/cert-manager-webhook:v1.20.2
  - quay.io/kubevirt/kubevirt-velero-plugin:v0.8.0
  - quay.io/openshift/origin-csi-external-attacher:latest
  - quay.io/openshift/origin-csi-external-provisioner:latest
  - quay.io/openshift/origin-csi-livenessprobe:latest
  - quay.io/openshift/origin-csi-node-driver-registrar:latest
  - quay.io/prometheus/node-exporter:v1.9.0
  - registry.k8s.io/autoscaling/vpa-admission-controller:1.3.0
  - registry.k8s.io/autoscaling/vpa-recommender:1.3.0
  - registry.k8s.io/autoscaling/vpa-updater:1.3.0
  - registry.k8s.io/coredns/coredns:v1.12.4
  - registry.k8s.io/defaultbackend-amd64:1.5
  - registry.k8s.io/kas-network-proxy/proxy-agent:v0.34.0
  - registry.k8s.io/kas-network-proxy/proxy-server:v0.34.0
  - registry.k8s.io/kube-apiserver:v1.35.1
  - registry.k8s.io/kube-controller-manager:v1.35.1
  - registry.k8s.io/kube-scheduler:v1.35.1
  - registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.15.0
  - registry.k8s.io/metrics-server/metrics-server:v0.7.2
  - registry.k8s.io/sig-storage/csi-resizer:v1.13.1
  - registry.k8s.io/sig-storage/csi-snapshotter:v8.3.0
  - registry.k8s.io/sig-storage/snapshot-controller:v8.3.0
  kuberture:
  - ghcr.io/lexfrei/kuberture:0.1.1@sha256:4f265331d65f6e5afc1bf6325e7ab62f2004fc75c0587978e41321f816105fbf
  kubevirt:
  - quay.io/kubevirt/virt-api:v1.8.2
  - quay.io/kubevirt/virt-controller:v1.8.2
  - quay.io/kubevirt/virt-exportproxy:v1.8.2
  - quay.io/kubevirt/virt-exportserver:v1.8.2
  - quay.io/kubevirt/virt-handler:v1.8.2
  - quay.io/kubevirt/virt-launcher:v1.8.2
  - quay.io/kubevirt/virt-operator:v1.8.2
  kubevirt-cdi:
  - quay.io/kubevirt/cdi-apiserver:v1.64.0
  - quay.io/kubevirt/cdi-cloner:v1.64.0
  - quay.io/kubevirt/cdi-controller:v1.64.0
  - quay.io/kubevirt/cdi-importer:v1.64.0
  - quay.io/kubevirt/cdi-operator:v1.64.0
  - quay.io/kubevirt/cdi-uploadproxy:v1.64.0
  - quay.io/kubevirt/cdi-uploadserver:v1.64.0
  linstor:
  - ghcr.io/cozystack/cozystack/linstor-csi:v1.5.0@sha256:c60519d12aa8d078e4891d6e436c709ff53f2cc96457994390ca9424b6505903
  - ghcr.io/cozystack/cozystack/piraeus-server:v1.5.0@sha256:1a00af3642c4814c3552d1964daf2831a430bc451c55e786e5eee278fa50e9e1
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
  - ghcr.io/cozystack/cozystack/linstor-gui:v1.5.0@sha256:6e11829de86709f5e21636cdd1a1ada1239a7dcc1741f91e9d95d9f6ade603a2
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  linstor-scheduler:
  - quay.io/piraeusdatastore/linstor-scheduler-extender:v0.3.2
  local-ccm:
  - ghcr.io/cozystack/local-ccm:v0.3.0
  mariadb-application:
  - docker.io/clastix/kubectl:v1.32
  - docker.io/library/mariadb:11.8.5
  - docker.io/prom/mysqld-exporter:v0.15.1
  - ghcr.io/cozystack/cozystack/mariadb-backup:v1.5.0@sha256:3cdaed3f19531586756902516feb099a5bece89c2c6685754d945486f0e99999
  mariadb-operator:
  - docker-registry1.mariadb.com/library/mariadb:11.8.2
  - docker-registry3.mariadb.com/mariadb-operator/mariadb-operator:25.10.2
  - docker.io/prom/mysqld-exporter:v0.15.1
  metallb:
  - ghcr.io/cozystack/cozystack/metallb-controller:v1.5.0@sha256:b290031f40bfc072c0b329e07d7c17eca3301e4aad2e1988fc962645d92b5fc0
  - ghcr.io/cozystack/cozystack/metallb-speaker:v1.5.0@sha256:3aad3ac50e8da94342332b363099c04316d8eda0dcb8cdc3d89f1bcf5dc04e7d
  - quay.io/frrouting/frr:10.4.3
  - quay.io/metallb/frr-k8s:v0.0.25
  metrics-server:
  - registry.k8s.io/metrics-server/metrics-server:v0.7.2
  mongodb-application:
  - docker.io/percona/percona-backup-mongodb:2.11.0
  - docker.io/percona/percona-server-mongodb:8.0.17-6
  - docker.io/percona/pmm-client:2.44.1
  mongodb-operator:
  - docker.io/percona/percona-server-mongodb-operator:1.21.1
  monitoring:
  - docker.io/alerta/alerta-web:9.0.4
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - docker.io/prom/alertmanager:v0.31.0
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/operator:v0.68.4
  - docker.io/victoriametrics/victoria-logs:v1.47.0
  - docker.io/victoriametrics/vmalert:v1.136.0
  - docker.io/victoriametrics/vminsert:v1.136.0-cluster
  - docker.io/victoriametrics/vmselect:v1.136.0-cluster
  - docker.io/victoriametrics/vmstorage:v1.136.0-cluster
  - ghcr.io/cloudnative-pg/cloudnative-pg:1.27.3
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.5.0@sha256:f56dc47b970ebf4720c555468aabfb0f6bad4e15efa5bbd6644bf3e5ae9d843e
  - ghcr.io/cozystack/cozystack/grafana:v1.5.0@sha256:086f1502edf64d2aabcda6e6505b7ee4673b0d3a14cdb7ca9e90a1d91d6e78f4
  - ghcr.io/grafana/grafana-operator:v5.13.0
  - registry.k8s.io/autoscaling/vpa-admission-controller:1.3.0
  - registry.k8s.io/autoscaling/vpa-recommender:1.3.0
  - registry.k8s.io/autoscaling/vpa-updater:1.3.0
  monitoring-agents:
  - cr.fluentbit.io/fluent/fluent-bit:3.2.8
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/vmagent:v1.136.0
  - quay.io/brancz/kube-rbac-proxy:v0.11.0
  - quay.io/prometheus/node-exporter:v1.9.0
  - registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.15.0
  monitoring-application:
  - docker.io/alerta/alerta-web:9.0.4
  - docker.io/prom/alertmanager:v0.31.0
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/victoria-logs:v1.47.0
  - docker.io/victoriametrics/vmalert:v1.136.0
  - docker.io/victoriametrics/vminsert:v1.136.0-cluster
  - docker.io/victoriametrics/vmselect:v1.136.0-cluster
  - docker.io/victoriametrics/vmstorage:v1.136.0-cluster
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/grafana:v1.5.0@sha256:086f1502edf64d2aabcda6e6505b7ee4673b0d3a14cdb7ca9e90a1d91d6e78f4
  multus:
  - ghcr.io/cozystack/cozystack/multus-cni:v1.5.0@sha256:f41d0d45bb3a654a6f024a8e416884541550f4c70481f1579647c6dd434f04d8
  nats-application:
  - docker.io/library/nats:2.11.8-alpine
  - docker.io/natsio/nats-box:0.18.0
  - docker.io/natsio/nats-server-config-reloader:0.19.1
  - docker.io/natsio/prometheus-nats-exporter:0.17.3
  networking:
  - ghcr.io/cozystack/cozystack/cilium:v1.5.0@sha256:94dc74c9301f0da5695c80e77b77ee0486ad0086b5be60a94136a2cafd410b73
  - ghcr.io/cozystack/cozystack/kubeovn:v1.15.10@sha256:741299cbd0081a786a6b60c460fa3156b3a42a38141c559dd8ac031f50c5504f
  - quay.io/cilium/cilium-envoy:v1.36.6-1776000132-2437d2edeaf4d9b56ef279bd0d71127440c067aa@sha256:ba0ab8adac082d50d525fd2c5ba096c8facea3a471561b7c61c7a5b9c2e0de0d
  - quay.io/cilium/operator-generic:v1.19.3@sha256:205b09b0ed6accbf9fe688d312a9f0fcfc6a316fc081c23fbffb472af5dd62cd
  nfs-driver:
  - registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
  - registry.k8s.io/sig-storage/csi-provisioner:v5.2.0
  - registry.k8s.io/sig-storage/csi-resizer:v1.13.1
  - registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0
  - registry.k8s.io/sig-storage/livenessprobe:v2.15.0
  - registry.k8s.io/sig-storage/nfsplugin:v4.11.0
  objectstorage-controller:
  - ghcr.io/cozystack/cozystack/objectstorage-controller:v1.5.0@sha256:e27da94691155fc3eb14a22cf23fba78e53c4ba524ca3042709efae3753c565b
  openbao-application:
  - quay.io/openbao/openbao:2.5.0
  opensearch-application:
  - docker.io/library/busybox:latest
  - docker.io/opensearchproject/opensearch-dashboards:2.11.1
  - docker.io/opensearchproject/opensearch:2.11.1
  opensearch-operator:
  - docker.io/opensearchproject/opensearch-operator:2.8.0
  - quay.io/brancz/kube-rbac-proxy:v0.15.0
  ouroboros:
  - ghcr.io/lexfrei/ouroboros:0.8.0@sha256:9fe97093056d0bd05db667831a2a6270087ee648634d594e104c2d73f8aaa8ad
  - mirror.gcr.io/alpine/kubectl:1.36.0
  postgres-application:
  - ghcr.io/cloudnative-pg/postgresql:18.1
  postgres-operator:
  - docker.io/clastix/kubectl:v1.32@sha256:b9ef7d8dbe65bcc81a46c09b8dc7543103055021c4f43287bf59e92a8f4fe05c
  - ghcr.io/cloudnative-pg/cloudnative-pg:1.27.3
  qdrant-application:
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
  - docker.io/alpine/k8s:1.33.4
  - docker.io/chrislusf/seaweedfs:4.31
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/objectstorage-sidecar:v1.5.0@sha256:fdc09634688d5579a329b48aabf6706cc55bcd9503b0331fa47764706f0d6f62
  - ghcr.io/seaweedfs/seaweedfs-cosi-driver:v0.1.2
  - ghcr.io/seaweedfs/seaweedfs-cosi-driver:v0.3.1
  snapshot-controller:
  - registry.k8s.io/sig-storage/snapshot-controller:v8.0.1
  - registry.k8s.io/sig-storage/snapshot-validation-webhook:v8.0.1
  tcp-balancer-application:
  - docker.io/library/haproxy:latest
  telepresence:
  - docker.io/curlimages/curl:8.1.1
  - docker.io/datawire/ambassador-telepresence-manager:2.16.1
  tenant-application:
  - docker.io/bitnami/kubectl:latest
  velero:
  - docker.io/velero/velero-plugin-for-aws:v1.12.1
  - docker.io/velero/velero:v1.17.0
  - quay.io/kubevirt/kubevirt-velero-plugin:v0.8.0
  vertical-pod-autoscaler:
  - registry.k8s.io/autoscaling/vpa-admission-controller:1.3.0
  - registry.k8s.io/autoscaling/vpa-recommender:1.3.0
  - registry.k8s.io/autoscaling/vpa-updater:1.3.0
  victoria-metrics-operator:
  - docker.io/victoriametrics/operator:v0.68.4
  vm-disk-application:
  - docker.io/alpine/k8s:1.33.4
  vm-instance-application:
  - docker.io/alpine/k8s:1.33.4
  vpn-application:
  - quay.io/outline/shadowbox:stable
