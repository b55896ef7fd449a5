# For a kernel that it does not know, the loader asks LINBIT's service for a patch.
apiVersion: piraeus.io/v1
kind: LinstorSatelliteConfiguration
metadata: {name: cozybake-proxy}
spec:
  podTemplate:
    spec:
      initContainers:
        - name: drbd-module-loader
          envFrom: [{secretRef: {name: proxy}}]
