# The loader then loads only the kernel's own modules. It stays in the pod, as any other patch for
# it would bring it back without an image.
apiVersion: piraeus.io/v1
kind: LinstorSatelliteConfiguration
metadata: {name: cozybake-drbd-none}
spec:
  nodeSelector: $nodes
  podTemplate:
    spec:
      initContainers:
        - name: drbd-module-loader
          env: [{name: LB_HOW, value: deps_only}]
