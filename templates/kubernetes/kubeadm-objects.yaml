# What `kubeadm join` needs of the agents' token. It may ask for a certificate, and approve none.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cozybake-agents}
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [create, get, list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cozybake-agents}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cozybake-agents}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: $group}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cozybake-agents, namespace: kube-system}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubeadm-config, kubelet-config, kube-proxy]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: cozybake-agents, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cozybake-agents}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: $group}
---
# The last object tells other servers that the cluster is set up, and under which address.
apiVersion: v1
kind: ConfigMap
metadata: {name: cozybake-kubeadm, namespace: kube-system}
data:
  endpoint: $endpoint
