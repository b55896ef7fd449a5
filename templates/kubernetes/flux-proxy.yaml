# Flux pulls the platform's packages, and the installer chart has no value for its proxy.
apiVersion: v1
kind: Secret
metadata: {name: proxy, namespace: cozy-fluxcd}
stringData: $variables
