{{- if semverCompare "<1.4.0-0" .Chart.Version }}
# The chart owns the namespace, so the release cannot live in it.
apiVersion: v1
kind: Namespace
metadata:
  name: cozy-system
  labels: {pod-security.kubernetes.io/enforce: privileged}
{{- else }}
# The caller makes the namespace, and this hook labels it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cozy-system-labeler
  namespace: kube-system
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-1"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cozy-system-labeler
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-1"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: cozy-system-labeler, namespace: kube-system}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: cozy-system-labeler
  namespace: kube-system
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
spec:
  template:
    spec:
      restartPolicy: OnFailure
      serviceAccountName: cozy-system-labeler
      {{- include "pod" (list . "hook") | nindent 6 }}
{{- end }}
