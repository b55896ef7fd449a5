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
      {{- with .Values.cozystackOperator }}
      {{- $command = printf "%s, '--platform-source-url=%s', '--platform-source-ref=%s'" $command .platformSourceUrl .platformSourceRef }}
      {{- if and .platformSourceSecret (semverCompare ">=1.6.0-0" $.Chart.Version) }}
      {{- $command = printf "%s, --platform-source-secret=%s" $command .platformSourceSecret }}
      {{- end }}
      {{- end }}
      {{- include "pod" (list . $command) | nindent 6 }}
