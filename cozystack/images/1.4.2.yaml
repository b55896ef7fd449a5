# Written by scripts/read-cozystack-images.
version: 1.4.2
installer:
- docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
- ghcr.io/cozystack/cozystack/cozystack-operator:v1.4.2@sha256:1adfb919b773d66908f93e22997a4d0e483159add0a1b9167ec4fc40ea139405
- ghcr.io/cozystack/cozystack/cozystack-packages@sha256:e7f6b2bcc92d58a9a6e222c609192b8ad78829a0393860a518f3a1610ab0107c
- ghcr.io/cozystack/cozystack/platform-migrations:v1.4.2@sha256:04b209503f6366d048e78ea0315e050d18d7bc5b57c434e76712945d90cace48
- ghcr.io/fluxcd/helm-controller:v1.4.3
- ghcr.io/fluxcd/kustomize-controller:v1.7.2
- ghcr.io/fluxcd/notification-controller:v1.7.4
- ghcr.io/fluxcd/source-controller:v1.7.3
- ghcr.io/fluxcd/source-watcher:v2.0.2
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
  - ghcr.io/cozystack/cozystack/backup-controller:v1.4.2@sha256:5bb5cbf2e092a9083684fdc8d673ed8e3887dc06896ac5cb634a6d34bc7e7a22
  backupstrategy-controller:
  - ghcr.io/cozystack/cozystack/backupstrategy-controller:v1.4.2@sha256:40adc44c312ad5423ed5a1610112e4fcc61c75ca499a57f035f395cf5313b04e
  bootbox:
  - quay.io/tinkerbell/smee:v0.15.1
  bootbox-application:
  - ghcr.io/cozystack/cozystack/matchbox:v1.4.2@sha256:86af1ef5dda794a3c38a8fbd58300bf75392ab176e28d34aa02f05d0a3f8b9df
  bucket-application:
  - ghcr.io/cozystack/cozystack/s3manager:v0.5.0@sha256:2ee46e59e860da57c446189f627f9e5c5c226b51dfb2e29e31d94ab9b18396ba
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
  - ghcr.io/cozystack/cozystack/altinity-clickhouse-backup:0.0.0@sha256:65d15779d062680ddb69210c1dfaf8920ea4be2beb069d028bcb5934870a4d72
  - ghcr.io/cozystack/cozystack/clickhouse-backup:0.0.0@sha256:3faf7a4cebf390b9053763107482de175aa0fdb88c1e77424fd81100b1c3a205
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
  - ghcr.io/cozystack/cozystack/cozystack-api:v1.4.2@sha256:00e71473b8eace586658a959d572ec5a220440308868d1ca96693c8c18179f93
  - ghcr.io/cozystack/cozystack/cozystack-controller:v1.4.2@sha256:236ca60d2cf661b4116673e2959106b439cc303d6779293c9e2d78a71a064df1
  - ghcr.io/cozystack/cozystack/cozystack-ui:v1.4.2@sha256:3243e0934faa440e0139708dfd7f66a4193ab3271a39a090cdca988fd2e168e1
  - ghcr.io/cozystack/cozystack/lineage-controller-webhook:v1.4.2@sha256:9567e94db3226d54aead8b9a7fa1abc9f45d6051dafbd7e76b302a5b784f94b8
  - ghcr.io/cozystack/cozystack/token-proxy:v1.4.2@sha256:ef3ea9deb9f63d61917d4409b4c408a48a2b55e519da0c95754d05b9b652401c
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  cozystack-scheduler:
  - ghcr.io/cozystack/cozystack/cozystack-scheduler:v0.3.0@sha256:89c285c5c5fe3ed8d7d597acf32fc9f045394e0f8efafd1878d6080cf112f6c2
  etcd-application:
  - ghcr.io/ahrtr/etcd-defrag:v0.13.0
  - quay.io/coreos/etcd:v3.5.12
  etcd-operator:
  - ghcr.io/aenix-io/etcd-operator:v0.4.3
  - quay.io/brancz/kube-rbac-proxy:v0.18.1
  external-dns:
  - registry.k8s.io/external-dns/external-dns:v0.20.0
  external-dns-application:
  - registry.k8s.io/external-dns/external-dns:v0.20.0
  external-secrets-operator:
  - oci.external-secrets.io/external-secrets/external-secrets:v0.10.4
  flux-plunger:
  - ghcr.io/cozystack/cozystack/flux-plunger:latest@sha256:6a6ec938973e6583c5e1573f7d25beddc1852a6699a089116b2407e29a564a72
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
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.4.2@sha256:8b1acfdc2f343103efe7baf9f1fe98e3703182db726dfc11aa0286b2d896c254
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
  - ghcr.io/cozystack/cozystack/nginx-cache:0.0.0@sha256:8d9ed447597a4d25efc67fcba77184027a611e2f313db484d37cca7a1a0c9156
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
  - ghcr.io/cozystack/cozystack/kamaji:v1.4.2@sha256:376e71de8732846a18041c1aa8b98c9bc6cbcf4355773e57709919f68e36bdf1
  keycloak:
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - quay.io/keycloak/keycloak:26.5.2
  keycloak-operator:
  - ghcr.io/cozystack/cozystack/keycloak-operator:latest@sha256:27279247dfbd2d1e86fc4e827d34c891880ca65eefd75da1701bc0a1adf865a9
  kubeovn-plunger:
  - ghcr.io/cozystack/cozystack/kubeovn-plunger:v1.4.2@sha256:89c7e3a0e049ebbc47f3917cd5419f7bb183e7d3c7369a707a8c0e9d54c5c564
  kubeovn-webhook:
  - ghcr.io/cozystack/cozystack/kubeovn-webhook:v1.4.2@sha256:0008d6b0d994be49826eebef41b45db961a319e14d9ef1ac70d990b027cd280e
  kubernetes-application:
  - cr.fluentbit.io/fluent/fluent-bit:3.2.8
  - docker.io/alpine/kubectl:1.36.0
  - docker.io/clastix/kubectl:v1.32
  - docker.io/library/busybox:1.37.0@sha256:1487d0af5f52b4ba31c7e465126ee2123fe3f2305d638e7827681e7cf6c83d5e
  - docker.io/velero/velero-plugin-for-aws:v1.12.1
  - docker.io/velero/velero:v1.17.0
  - docker.io/victoriametrics/operator:config-reloader-v0.68.4
  - docker.io/victoriametrics/operator:v0.68.4
  - docker.io/victoriametrics/vmagent:v1.136.0
  - ghcr.io/controlplaneio-fluxcd/flux-operator:v0.33.0
  - ghcr.io/cozystack/cozystack/cilium:1.19.3@sha256:94dc74c9301f0da5695c80e77b77ee0486ad0086b5be60a94136a2cafd410b73
  - ghcr.io/cozystack/cozystack/cluster-autoscaler:0.0.0@sha256:315c01e00fee5d62980d594edad0b61612f93736cc8d93496ee6d6244d50c8c7
  - ghcr.io/cozystack/cozystack/kubevirt-cloud-provider:0.0.0@sha256:dee69d15fa8616aa6a1e5a67fc76370e7698a7f58b25e30650eb39c9fb826de8
  - ghcr.io/cozystack/cozystack/kubevirt-csi-driver:0.0.0@sha256:c1518ccecc241edd0b10421dde480ff04d81202ef4b890e36451765bcef5a087
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.30@sha256:e9f6f3a70cd9b516bc6c75532f9d166c4c39f05971d0af75c704675862b42823
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.31@sha256:be3d432bf4a3d202d9005f86e358791d82c999be90c7a4665a2dcb7fd08e8f58
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.32@sha256:e7a0b6b01f1e2f478d596d63796a288f7ad8fd64521dcdd06661b367c2cff1fb
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.33@sha256:f624dd8ad0a7762ec8f9f2e25baad18e4510f8c13091692da6d71496665c71f6
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.34@sha256:173cc5ee47cc25cca4acc1277e1b8e04c74aadd5ca4690fdf5b952a80fb96a47
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.35@sha256:87d009231ce5347f2e58630fc34a230e77992b0f5fab4cac4f926597e13230b0
  - ghcr.io/cozystack/ingress-nginx-with-protobuf-exporter/controller:v1.11.2@sha256:beba8869ee370599e1f26557a9669ebdc9481c07b34059f348eb3e17b647e7e0
  - ghcr.io/kvaps/ingress-nginx-with-protobuf-exporter/protobuf-exporter:v1.11.2@sha256:6d9235a9ee6f2be1921db4687afbdcd85d145b087dd916b5a96455bdb5cff560
  - ghcr.io/lexfrei/ouroboros:0.7.2@sha256:1a8479b42ed34640752df2bfe0e9ccf052448c6849826c24cab4c30e10d76393
  - quay.io/brancz/kube-rbac-proxy:v0.11.0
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
  - ghcr.io/cozystack/cozystack/linstor-csi:v1.10.6@sha256:5d3a649074559e7ca5bd0bc66b2abc0c96e14de0db3c88acf4b88d989b7d1d32
  - ghcr.io/cozystack/cozystack/piraeus-server:1.33.2@sha256:54c0c15778446257272373074473fe4efd4bd20c6e742a0b0d77e7db8fe49014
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
  - ghcr.io/cozystack/cozystack/linstor-gui:2.3.0@sha256:4496a459869f73e69bdf70e0a3df94ffb2632f067771566f1a38294cb61a2188
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  linstor-scheduler:
  - quay.io/piraeusdatastore/linstor-scheduler-extender:v0.3.2
  local-ccm:
  - ghcr.io/cozystack/local-ccm:v0.3.0
  mariadb-application:
  - docker.io/clastix/kubectl:v1.32
  - docker.io/library/mariadb:11.8.5
  - docker.io/prom/mysqld-exporter:v0.15.1
  - ghcr.io/cozystack/cozystack/mariadb-backup:0.0.0@sha256:3841eb171416711977dea0cf8cd45d32344caac9727af760c37d5e1dd41ee4bb
  mariadb-operator:
  - docker-registry1.mariadb.com/library/mariadb:11.8.2
  - docker-registry3.mariadb.com/mariadb-operator/mariadb-operator:25.10.2
  - docker.io/prom/mysqld-exporter:v0.15.1
  metallb:
  - ghcr.io/cozystack/cozystack/metallb-controller:v0.15.2@sha256:623ce74b5802bff6e29f29478ccab29ce4162a64148be006c69e16cc3207e289
  - ghcr.io/cozystack/cozystack/metallb-speaker:v0.15.2@sha256:f264058afd9228452a260ab9c9dd1859404745627a2a38c2ba4671e27f3b3bb2
  - quay.io/frrouting/frr:9.1.0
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
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.4.2@sha256:8b1acfdc2f343103efe7baf9f1fe98e3703182db726dfc11aa0286b2d896c254
  - ghcr.io/cozystack/cozystack/grafana:0.0.0@sha256:58ee26efdccf81ee79b4d5478df347b91398280600971eaf4b9626b0ca72ed35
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
  - ghcr.io/cozystack/cozystack/grafana:0.0.0@sha256:58ee26efdccf81ee79b4d5478df347b91398280600971eaf4b9626b0ca72ed35
  multus:
  - ghcr.io/cozystack/cozystack/multus-cni:v1.4.2@sha256:d5d7e130898531110b1aa0620007647051807adb2070aa37865663aa85dbeb4d
  nats-application:
  - docker.io/library/nats:2.11.8-alpine
  - docker.io/natsio/nats-box:0.18.0
  - docker.io/natsio/nats-server-config-reloader:0.19.1
  - docker.io/natsio/prometheus-nats-exporter:0.17.3
  networking:
  - ghcr.io/cozystack/cozystack/cilium:1.19.3@sha256:94dc74c9301f0da5695c80e77b77ee0486ad0086b5be60a94136a2cafd410b73
  - ghcr.io/cozystack/cozystack/kubeovn:v1.15.10@sha256:741299cbd0081a786a6b60c460fa3156b3a42a38141c559dd8ac031f50c5504f
  - quay.io/cilium/operator-generic:v1.19.3@sha256:205b09b0ed6accbf9fe688d312a9f0fcfc6a316fc081c23fbffb472af5dd62cd
  nfs-driver:
  - registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0
  - registry.k8s.io/sig-storage/csi-provisioner:v5.2.0
  - registry.k8s.io/sig-storage/csi-resizer:v1.13.1
  - registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0
  - registry.k8s.io/sig-storage/livenessprobe:v2.15.0
  - registry.k8s.io/sig-storage/nfsplugin:v4.11.0
  objectstorage-controller:
  - ghcr.io/cozystack/cozystack/objectstorage-controller:v1.4.2@sha256:a1ee4eed45f6847a6767f8f84d3b3e55c8e01dffd7fd7f5fb4aa8915d30aca02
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
  - docker.io/alpine/kubectl:1.36.0
  - ghcr.io/lexfrei/ouroboros:0.7.2@sha256:1a8479b42ed34640752df2bfe0e9ccf052448c6849826c24cab4c30e10d76393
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
  - docker.io/chrislusf/seaweedfs:4.05
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - ghcr.io/cozystack/cozystack/objectstorage-sidecar:v1.4.2@sha256:86e6bc133d18913cab2fca6ce5aef567b8253922aa15ef7f1a846f1d5ecb57b7
  - ghcr.io/seaweedfs/seaweedfs-cosi-driver:v0.3.0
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
