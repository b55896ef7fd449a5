# The site's certificate authorities, for Flux. A `certSecretRef` would not last, as the operator
# replaces the whole OCIRepository at each start.
apiVersion: v1
kind: ConfigMap
metadata: {name: site-ca, namespace: cozy-fluxcd}
data: {ca.crt: $pem}
---
# Only what is added to the operator's Deployment, which leaves other managers' fields alone. Go
# reads the folder beside the image's own bundle, and only once, so a new digest restarts the pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: flux, namespace: cozy-fluxcd}
spec:
  template:
    metadata:
      annotations: {cozybake/site-ca: $digest}
    spec:
      containers:
        - name: source-controller
          env: [{name: SSL_CERT_DIR, value: /site-ca}]
          volumeMounts: [{name: site-ca, mountPath: /site-ca}]
      volumes: [{name: site-ca, configMap: {name: site-ca}}]
