# Cilium follows this address, while kubeconfigs keep the one in the Package.
apiVersion: v1
kind: ConfigMap
metadata: {name: cozystack, namespace: cozy-system}
data:
  api-server-endpoint: $url
