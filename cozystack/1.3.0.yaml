# Written by scripts/read-cozystack.
last_version: 1.3.3
packages:
  backup-controller: {needs: [networking]}
  backupstrategy-controller: {needs: [networking]}
  bootbox: {enabled_by: bootbox, needs: [bootbox-application, networking]}
  bootbox-application: {enabled_by: bootbox, needs: [networking]}
  bucket-application: {when: [iaas], needs: [networking, objectstorage-controller]}
  capi-operator: {when: [iaas], needs: [networking]}
  capi-provider-bootstrap-kubeadm: {when: [iaas], needs: [capi-operator, networking]}
  capi-provider-core: {when: [iaas], needs: [capi-operator, networking]}
  capi-provider-cp-kamaji: {when: [iaas], needs: [capi-operator, kamaji, networking]}
  capi-provider-infra-kubevirt: {when: [iaas], needs: [capi-operator, kubevirt, networking]}
  cert-manager: {needs: [networking]}
  clickhouse-application: {when: [paas], needs: [clickhouse-operator]}
  clickhouse-operator: {when: [paas], needs: [networking, prometheus-operator-crds]}
  cozy-proxy: {needs: [networking]}
  cozystack-basics: {needs: [tenant-application]}
  cozystack-engine: {needs: [networking], needs_with_oidc: [keycloak, keycloak-operator]}
  cozystack-scheduler: {needs: [linstor-scheduler]}
  etcd-application: {needs: [networking]}
  etcd-operator: {needs: [cert-manager, networking, vertical-pod-autoscaler]}
  external-dns: {enabled_by: external-dns, needs: [networking]}
  external-dns-application: {enabled_by: external-dns-application, needs: [networking]}
  external-secrets-operator: {enabled_by: external-secrets-operator, needs: [networking]}
  flux-plunger: {needs: [cert-manager, cozystack-engine]}
  foundationdb-application: {when: [paas], needs: [foundationdb-operator, networking]}
  foundationdb-operator: {when: [paas], needs: [cert-manager, networking]}
  goldpinger: {needs: [networking, prometheus-operator-crds]}
  gpu-operator: {when: [iaas], enabled_by: gpu-operator, needs: [networking]}
  grafana-operator: {needs: [networking]}
  harbor-application: {when: [paas], needs: [networking, objectstorage-controller, postgres-operator, redis-operator]}
  hetzner-robotlb: {enabled_by: hetzner-robotlb, needs: [networking]}
  http-cache-application: {when: [naas], needs: [networking]}
  info-application: {needs: [networking]}
  ingress-application: {needs: [networking]}
  kafka-application: {when: [paas], needs: [kafka-operator, networking]}
  kafka-operator: {when: [paas], needs: [networking, prometheus-operator-crds]}
  kamaji: {when: [iaas], needs: [networking]}
  keycloak: {when: [oidc], needs: [networking, postgres-operator]}
  keycloak-operator: {when: [oidc], needs: [keycloak, networking]}
  kubeovn-plunger: {needs: [cert-manager, networking, victoria-metrics-operator]}
  kubeovn-webhook: {needs: [cert-manager]}
  kubernetes-application: {when: [iaas], needs: [capi-operator, capi-provider-bootstrap-kubeadm, capi-provider-core, capi-provider-cp-kamaji, capi-provider-infra-kubevirt, networking]}
  kubevirt: {when: [iaas], needs: [networking, prometheus-operator-crds]}
  kubevirt-cdi: {when: [iaas], needs: [networking]}
  linstor: {needs: [cert-manager, networking, reloader, snapshot-controller, victoria-metrics-operator]}
  linstor-gui: {enabled_by: linstor-gui, needs: [linstor]}
  linstor-scheduler: {needs: [cert-manager, linstor]}
  mariadb-application: {when: [paas], needs: [mariadb-operator, networking]}
  mariadb-operator: {when: [paas], needs: [cert-manager, networking, prometheus-operator-crds]}
  metallb: {needs: [networking]}
  metrics-server: {needs: [networking, prometheus-operator-crds]}
  mongodb-application: {when: [paas], needs: [networking]}
  mongodb-operator: {when: [paas], needs: [cert-manager, networking, prometheus-operator-crds]}
  monitoring-agents: {needs: [metrics-server, networking, vertical-pod-autoscaler, victoria-metrics-operator]}
  monitoring-application: {needs: [grafana-operator, networking, postgres-operator, victoria-metrics-operator]}
  multus: {needs: [networking]}
  nats-application: {when: [paas], needs: [networking]}
  networking: {}
  nfs-driver: {enabled_by: nfs-driver, needs: [networking]}
  objectstorage-controller: {needs: [networking]}
  openbao-application: {when: [paas], needs: [networking]}
  postgres-application: {when: [paas], needs: [networking, postgres-operator]}
  postgres-operator: {needs: [cert-manager, networking, prometheus-operator-crds]}
  prometheus-operator-crds: {}
  qdrant-application: {when: [paas], needs: [networking]}
  rabbitmq-application: {when: [paas], needs: [networking, rabbitmq-operator]}
  rabbitmq-operator: {when: [paas], needs: [networking]}
  redis-application: {when: [paas], needs: [networking, redis-operator]}
  redis-operator: {when: [paas], needs: [networking]}
  reloader: {needs: [networking]}
  seaweedfs-application: {needs: [networking]}
  snapshot-controller: {needs: [cert-manager, networking]}
  tcp-balancer-application: {when: [naas], needs: [networking]}
  telepresence: {enabled_by: telepresence, needs: [networking]}
  tenant-application: {needs: [etcd-application, info-application, ingress-application, monitoring-application, networking, seaweedfs-application]}
  velero: {needs: [monitoring-agents, networking]}
  vertical-pod-autoscaler: {needs: [networking]}
  victoria-metrics-operator: {needs: [cert-manager, networking]}
  virtualprivatecloud-application: {when: [iaas], needs: [multus, networking]}
  vm-default-images: {when: [iaas], enabled_by: vm-default-images, needs: [kubevirt-cdi, networking]}
  vm-disk-application: {when: [iaas], needs: [kubevirt-cdi, networking]}
  vm-instance-application: {when: [iaas], needs: [kubevirt, networking]}
  vpn-application: {when: [naas], needs: [networking]}
