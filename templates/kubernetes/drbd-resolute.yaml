# For Ubuntu 26.04. Its kernel needs a newer compiler, and a newer DRBD, than Cozystack names.
apiVersion: piraeus.io/v1
kind: LinstorSatelliteConfiguration
metadata: {name: cozybake-drbd-resolute}
spec:
  nodeSelector: $nodes
  podTemplate:
    spec:
      initContainers:
        - name: drbd-module-loader
          image: quay.io/piraeusdatastore/drbd9-resolute:v9.3.1
