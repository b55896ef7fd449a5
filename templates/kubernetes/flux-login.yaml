# The login with which Flux fetches Cozystack's packages.
apiVersion: v1
kind: Secret
metadata: {name: $name, namespace: cozy-system}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: $config}
