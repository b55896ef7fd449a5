# Written by scripts/read-cozystack-images.
version: 1.5.4
installer:
- docker.io/alpine/k8s:1.33.4@sha256:b0523f0a244ddc4c8e055aa335c040d3d78b3ead5528f4544395f7f9f69c7b68
- ghcr.io/cozystack/cozystack/cozystack-operator:v1.5.4@sha256:cf69537ff3a0fd1a4fc81ea3d7022fb0da31fdff6f2e4113c73a33a0e0b65f06
- ghcr.io/cozystack/cozystack/cozystack-packages@sha256:7d1f77973c35d4a37a37eb2c563317e22b86c6fed7d757fa4d136386812827bd
- ghcr.io/cozystack/cozystack/platform-migrations:v1.5.4@sha256:24510ca1f3b789d6cab6cca3810283db490930d78ed35d31a740b17f33106986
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
  - ghcr.io/cozystack/cozystack/backup-controller:v1.5.4@sha256:55724072553d13228135628cbfc6fb7988694e7b477e9c38e547c1654800ef19
  backupstrategy-controller:
  - ghcr.io/cozystack/cozystack/backupstrategy-controller:v1.5.4@sha256:df74d5bf4c29a8ea5bc2998c8f5b96bdb9a6678938f46b88b775497ec3eb62b8
  bootbox:
  - quay.io/tinkerbell/smee:v0.15.1
  bootbox-application:
  - ghcr.io/cozystack/cozystack/matchbox:v1.5.4@sha256:f8eb5bbaec74e107be3b164e87e031c93d08f964753d2e4d7d47b166dc13b6dc
  bucket-application:
  - ghcr.io/cozystack/cozystack/s3manager:v1.5.4@sha256:10f58ec0324cc466b522f9141364d5137819b0530a01f74e25070e3aa63699e8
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
  - ghcr.io/cozystack/cozystack/altinity-clickhouse-backup:v1.5.4@sha256:65d15779d062680ddb69210c1dfaf8920ea4be2beb069d028bcb5934870a4d72
  - ghcr.io/cozystack/cozystack/clickhouse-backup:v1.5.4@sha256:1714da5dc14b58866d1e21bed8934d385bfe4c9873c8840b3b4be4a1abfe5f5d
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
  - ghcr.io/cozystack/cozystack/cozystack-api:v1.5.4@sha256:febaefa1018d6407d58332f9804729fe080eb127caf85c40497c1a6591c8d399
  - ghcr.io/cozystack/cozystack/cozystack-controller:v1.5.4@sha256:239f6f84c06e5a1584fe6b90c7f25bbac096af866e45a2cc30774fbb284012bc
  - ghcr.io/cozystack/cozystack/cozystack-ui:v1.5.4@sha256:418dd6ddbfa4516d72278fd5579fd7e52fbe2da9be70fc8e6d0b3d2f29082685
  - ghcr.io/cozystack/cozystack/lineage-controller-webhook:v1.5.4@sha256:9dc9ee368b9339472caa58f8a0cb7abde6e9c0dbb17c366612ae982f1bf0a2f5
  - ghcr.io/cozystack/cozystack/token-proxy:v1.5.4@sha256:470790ccf0b8ef871927440a91b76114aa2aa238fe04436f523d3e8be566b190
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
  - ghcr.io/cozystack/cozystack/flux-shard-operator:v1.5.4@sha256:a285e51bdedda916dcfc970b079211a161026816792053042833cd2a900a6b95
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
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.5.4@sha256:a5e45336aaa84b94bc02201e6d0d0c85a5bc9f1b6605e425e99bce50e41e58dd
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
  - ghcr.io/cozystack/cozystack/nginx-cache:v1.5.4@sha256:1ec93d5ce6f30f3bfd21a24236162883ac6d77afce7a03d234bd893ce7f4ab86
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
  - ghcr.io/cozystack/cozystack/kamaji:v1.5.4@sha256:fffbe9efc6b5fc79d2d2fddc4836af93e2f3975e97a100768decf79aa58592d7
  keycloak:
  - ghcr.io/cloudnative-pg/postgresql:17.7-standard-trixie
  - quay.io/keycloak/keycloak:26.5.2
  keycloak-operator:
  - ghcr.io/cozystack/cozystack/keycloak-operator:latest@sha256:27279247dfbd2d1e86fc4e827d34c891880ca65eefd75da1701bc0a1adf865a9
  kubeovn-plunger:
  - ghcr.io/cozystack/cozystack/kubeovn-plunger:v1.5.4@sha256:d821ac11fffc0e277b78491f1fd9ed8d5c6d17fc21d8048ff50eef40077783dc
  kubeovn-webhook:
  - ghcr.io/cozystack/cozystack/kubeovn-webhook:v1.5.4@sha256:8fddf99339698520692c214ce2c4c73be40539ca7a7baf8c7f8ef77162395b66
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
  - ghcr.io/cozystack/cozystack/cilium:v1.5.4@sha256:94dc74c9301f0da5695c80e77b77ee0486ad0086b5be60a94136a2cafd410b73
  - ghcr.io/cozystack/cozystack/cluster-autoscaler:v1.5.4@sha256:b4ac67d2f1ba9557a5e7d0d53ab4daf5efd2e78e441cf7cb5d99e8d54cd2f176
  - ghcr.io/cozystack/cozystack/kubevirt-cloud-provider:v1.5.4@sha256:88f04b08cda502fdcdd90f2bdc429a8300eb8580a202ad26bbeca51bb9bd6431
  - ghcr.io/cozystack/cozystack/kubevirt-csi-driver:v1.5.4@sha256:51b9a6c0b59dcb6dbffcbdeec613f1106a0f4bf8e5009ee41e64fea6dab21f8d
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.30-v1.5.4@sha256:c4a4fb57a7fc921eea1941f825b9494791c6c73e5bec596b1a296cfae538e17f
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.31-v1.5.4@sha256:0b9349137056e05bd99ede79fc650e293aa296b65126fa7a916a299096606340
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.32-v1.5.4@sha256:7042a8ad12a73c5a18002eae195a888cbda5b21251043c27faf8d11bec9cb3d2
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.33-v1.5.4@sha256:7cb962b00258485ae576d0ce41209fb6209a41ac617cb1e89a1116210e9bb791
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.34-v1.5.4@sha256:3a084dfad0171d9779b56ac36331521088f3506b2bf00da9c115848df4e37272
  - ghcr.io/cozystack/cozystack/ubuntu-container-disk:v1.35-v1.5.4@sha256:cac4d5ed8a4178761309bb308f961c990f5c0521d7bf943a601deee498a07112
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
  - ghcr.io/cozystack/cozystack/linstor-csi:v1.5.4@sha256:7d0891fabe538db848d84ee9a21797ae1b9f2953c2627a5358a93e14db8cf964
  - ghcr.io/cozystack/cozystack/piraeus-server:v1.5.4@sha256:7b49eced130fa7d96f668cc001d276d6eb00b9e9d9359068e5308dc41244a213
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
  - ghcr.io/cozystack/cozystack/linstor-gui:v1.5.4@sha256:0d49354d49eac7f52698b2bed6604c0bec7f3a36730c6ce52b1a3690ca554eec
  - quay.io/oauth2-proxy/oauth2-proxy:v7.12.0
  linstor-scheduler:
  - quay.io/piraeusdatastore/linstor-scheduler-extender:v0.3.2
  local-ccm:
  - ghcr.io/cozystack/local-ccm:v0.3.0
  mariadb-application:
  - docker.io/clastix/kubectl:v1.32
  - docker.io/library/mariadb:11.8.5
  - docker.io/prom/mysqld-exporter:v0.15.1
  - ghcr.io/cozystack/cozystack/mariadb-backup:v1.5.4@sha256:0ddb3184c0da5a064401d10e48b1839f13ad5c2a82b8d29d6f0b2928322868a5
  mariadb-operator:
  - docker-registry1.mariadb.com/library/mariadb:11.8.2
  - docker-registry3.mariadb.com/mariadb-operator/mariadb-operator:25.10.2
  - docker.io/prom/mysqld-exporter:v0.15.1
  metallb:
  - ghcr.io/cozystack/cozystack/metallb-controller:v1.5.4@sha256:9d8ba76cdb9c7c6221334ad05d706dee22b138b3e90c1fe8fc884925b7480c02
  - ghcr.io/cozystack/cozystack/metallb-speaker:v1.5.4@sha256:87df3c82d0b6ea223b26fd5d6fbba6e940c13e56418dfc1cd90863d145795be9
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
  - ghcr.io/cozystack/cozystack/grafana-dashboards:v1.5.4@sha256:a5e45336aaa84b94bc02201e6d0d0c85a5bc9f1b6605e425e99bce50e41e58dd
  - ghcr.io/cozystack/cozystack/grafana:v1.5.4@sha256:c9f94d455dfa045062e6ec48d22a5ac7f851ec9c3556636723d9a9fad0105b0b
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
  - ghcr.io/cozystack/cozystack/grafana:v1.5.4@sha256:c9f94d455dfa045062e6ec48d22a5ac7f851ec9c3556636723d9a9fad0105b0b
  multus:
  - ghcr.io/cozystack/cozystack/multus-cni:v1.5.4@sha256:e1f57cda741e44d3dda78be3a2b36209a8f406e2b29319902c9f5e5bbd884b1d
  nats-application:
  - docker.io/library/nats:2.11.8-alpine
  - docker.io/natsio/nats-box:0.18.0
  - docker.io/natsio/nats-server-config-reloader:0.19.1
  - docker.io/natsio/prometheus-nats-exporter:0.17.3
  networking:
  - ghcr.io/cozystack/cozystack/cilium:v1.5.4@sha256:94dc74c9301f0da5695c80e77b77ee0486ad0086b5be60a94136a2cafd410b73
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
  - ghcr.io/cozystack/cozystack/objectstorage-controller:v1.5.4@sha256:02626cbffe9c03e57b8ea63d16f0edeeddbdc0eeb69c30e830bb33749e0e847e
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
  - ghcr.io/cozystack/cozystack/objectstorage-sidecar:v1.5.4@sha256:598e1f6aea3bd88a847d68b0602833df9cf32a0d4f99ddefbe1e73ff8e3aaafd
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
