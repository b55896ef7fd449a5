# Written by scripts/read-cozystack.
last_version: 1.6.2
packages:
  backup-controller: {needs: [networking]}
  backupstrategy-controller: {needs: [backup-controller, bucket-application, cozystack-basics, networking, objectstorage-controller, velero]}
  bootbox: {enabled_by: bootbox, needs: [bootbox-application, networking]}
  bootbox-application: {enabled_by: bootbox, needs: [cozystack-engine, networking]}
  bucket-application: {when: [iaas], needs: [cozystack-engine, networking, objectstorage-controller]}
  capi-operator: {when: [iaas], needs: [cert-manager, networking]}
  capi-provider-bootstrap-kubeadm: {when: [iaas], needs: [capi-operator, networking]}
  capi-provider-core: {when: [iaas], needs: [capi-operator, networking]}
  capi-provider-cp-kamaji: {when: [iaas], needs: [capi-operator, kamaji, networking]}
  capi-provider-infra-kubevirt: {when: [iaas], needs: [capi-operator, kubevirt, networking]}
  cert-manager: {needs: [gateway-api-crds, networking]}
  clickhouse-application: {when: [paas], needs: [clickhouse-operator, cozystack-engine]}
  clickhouse-operator: {when: [paas], needs: [networking, prometheus-operator-crds]}
  cozy-proxy: {needs: [networking]}
  cozystack-basics: {needs: [cozystack-engine, gateway-api-crds, tenant-application]}
  cozystack-engine: {needs: [cert-manager, networking], needs_with_oidc: [keycloak, keycloak-operator]}
  cozystack-scheduler: {needs: [linstor-scheduler]}
  etcd-application: {needs: [cozystack-engine, networking]}
  etcd-operator: {needs: [cert-manager, networking, vertical-pod-autoscaler]}
  external-dns: {enabled_by: external-dns, needs: [networking]}
  external-dns-application: {enabled_by: external-dns-application, needs: [cozystack-engine, networking]}
  external-secrets-operator: {enabled_by: external-secrets-operator, needs: [networking]}
  flux-plunger: {needs: [cert-manager, cozystack-engine]}
  flux-shard-operator: {needs: [cert-manager, cozystack-engine]}
  foundationdb-application: {when: [paas], needs: [cozystack-engine, foundationdb-operator, networking]}
  foundationdb-operator: {when: [paas], needs: [cert-manager, networking]}
  gateway-api-crds: {}
  gateway-application: {needs: [cert-manager, cozystack-engine, gateway-api-crds]}
  goldpinger: {needs: [networking, prometheus-operator-crds]}
  gpu-operator: {when: [iaas], enabled_by: gpu-operator, needs: [networking]}
  grafana-operator: {needs: [networking]}
  hami: {when: [iaas], enabled_by: hami, needs: [gpu-operator]}
  harbor-application: {when: [paas], needs: [cozystack-engine, networking, objectstorage-controller, postgres-operator, redis-operator]}
  hetzner-robotlb: {enabled_by: hetzner-robotlb, needs: [networking]}
  http-cache-application: {when: [naas], needs: [cozystack-engine, networking]}
  info-application: {needs: [cozystack-engine, networking]}
  ingress-application: {needs: [cozystack-engine, networking]}
  kafka-application: {when: [paas], needs: [cozystack-engine, kafka-operator, networking]}
  kafka-operator: {when: [paas], needs: [networking, prometheus-operator-crds]}
  kamaji: {when: [iaas], needs: [cert-manager, networking]}
  keycloak: {when: [oidc], needs: [networking, postgres-operator]}
  keycloak-operator: {when: [oidc], needs: [keycloak, networking]}
  kubeovn-plunger: {needs: [cert-manager, networking, victoria-metrics-operator]}
  kubeovn-webhook: {needs: [cert-manager]}
  kubernetes-application: {when: [iaas], needs: [capi-operator, capi-provider-bootstrap-kubeadm, capi-provider-core, capi-provider-cp-kamaji, capi-provider-infra-kubevirt, cozystack-engine, networking]}
  kuberture: {enabled_by: kuberture, needs: [networking, prometheus-operator-crds]}
  kubevirt: {when: [iaas], needs: [networking, prometheus-operator-crds]}
  kubevirt-cdi: {when: [iaas], needs: [cozystack-basics, networking]}
  linstor: {needs: [cert-manager, networking, reloader, snapshot-controller, victoria-metrics-operator]}
  linstor-gui: {enabled_by: linstor-gui, needs: [linstor]}
  linstor-scheduler: {needs: [cert-manager, linstor]}
  mariadb-application: {when: [paas], needs: [cozystack-engine, mariadb-operator, networking]}
  mariadb-operator: {when: [paas], needs: [cert-manager, networking, prometheus-operator-crds]}
  metallb: {needs: [networking]}
  metrics-server: {needs: [networking, prometheus-operator-crds]}
  mongodb-application: {when: [paas], needs: [cozystack-engine, networking]}
  mongodb-operator: {when: [paas], needs: [cert-manager, networking, prometheus-operator-crds]}
  monitoring-agents: {needs: [metrics-server, networking, vertical-pod-autoscaler, victoria-metrics-operator]}
  monitoring-application: {needs: [cozystack-engine, grafana-operator, networking, postgres-operator, victoria-metrics-operator], needs_with_oidc: [keycloak-operator]}
  multus: {needs: [networking]}
  nats-application: {when: [paas], needs: [cozystack-engine, networking]}
  networking: {needs: [gateway-api-crds]}
  nfs-driver: {enabled_by: nfs-driver, needs: [networking]}
  objectstorage-controller: {needs: [networking]}
  openbao-application: {when: [paas], needs: [cozystack-engine, networking]}
  opensearch-application: {when: [paas], needs: [cozystack-engine, networking, opensearch-operator]}
  opensearch-operator: {when: [paas], needs: [networking, prometheus-operator-crds]}
  ouroboros: {when: [proxy-protocol], needs: [ingress-application, networking]}
  postgres-application: {when: [paas], needs: [cozystack-engine, networking, postgres-operator]}
  postgres-operator: {needs: [cert-manager, networking, prometheus-operator-crds]}
  prometheus-operator-crds: {}
  qdrant-application: {when: [paas], needs: [cozystack-engine, networking]}
  rabbitmq-application: {when: [paas], needs: [cozystack-engine, networking, rabbitmq-operator]}
  rabbitmq-operator: {when: [paas], needs: [cert-manager, networking]}
  redis-application: {when: [paas], needs: [cozystack-engine, networking, redis-operator]}
  redis-operator: {when: [paas], needs: [networking]}
  reloader: {needs: [networking]}
  seaweedfs-application: {needs: [cozystack-engine, networking]}
  securitygroup-controller: {needs: [networking]}
  snapshot-controller: {needs: [cert-manager, networking]}
  tcp-balancer-application: {when: [naas], needs: [cozystack-engine, networking]}
  telepresence: {enabled_by: telepresence, needs: [networking]}
  tenant-application: {needs: [cozystack-engine, etcd-application, gateway-application, info-application, ingress-application, monitoring-application, networking, seaweedfs-application]}
  velero: {needs: [monitoring-agents, networking]}
  vertical-pod-autoscaler: {needs: [cert-manager, networking]}
  victoria-metrics-operator: {needs: [cert-manager, networking]}
  virtualprivatecloud-application: {when: [iaas], needs: [cozystack-engine, multus, networking]}
  vm-default-images: {when: [iaas], enabled_by: vm-default-images, needs: [kubevirt-cdi, networking]}
  vm-disk-application: {when: [iaas], needs: [cozystack-engine, kubevirt-cdi, networking]}
  vm-instance-application: {when: [iaas], needs: [cozystack-engine, kubevirt, networking]}
  vpn-application: {when: [naas], needs: [cozystack-engine, networking]}
