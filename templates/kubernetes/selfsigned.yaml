# The third issuer of the release that no-acme.yaml turns off. The snapshot controller needs it too.
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: selfsigned-cluster-issuer}
spec: {selfSigned: {}}
