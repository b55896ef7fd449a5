# DRBD's Makefile takes SPAAS and SPAAS_URL from the loader's environment.
apiVersion: piraeus.io/v1
kind: LinstorSatelliteConfiguration
metadata: {name: cozybake-drbd-patches}
spec:
  podTemplate:
    spec:
      initContainers:
        - name: drbd-module-loader
          env: [$variable]
