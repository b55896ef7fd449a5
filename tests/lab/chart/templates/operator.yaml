apiVersion: v1
kind: ServiceAccount
metadata: {name: cozystack, namespace: cozy-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cozystack}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: cozystack, namespace: cozy-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cozystack-operator
  namespace: cozy-system
spec:
  selector:
    matchLabels: {app: cozystack-operator}
  template:
    metadata:
      labels: {app: cozystack-operator}
    spec:
      serviceAccountName: cozystack
      {{- $command := ternary "operator, --disable-telemetry" "operator" .Values.cozystackOperator.disableTelemetry }}
      {{- include "pod" (list . $command) | nindent 6 }}
