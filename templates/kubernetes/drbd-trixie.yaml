# For Debian 13. Its kernel headers link into /usr/lib, so the host's /usr goes under the image's.
apiVersion: piraeus.io/v1
kind: LinstorSatelliteConfiguration
metadata: {name: cozybake-drbd-trixie}
spec:
  nodeSelector: $nodes
  podTemplate:
    spec:
      initContainers:
        - name: drbd-module-loader
          image: quay.io/piraeusdatastore/drbd9-trixie:v9.3.1
          command: [sh, -c, "mount -t overlay -o lowerdir=/usr:/host overlay /usr && exec /entry.sh"]
          securityContext: {privileged: true}
          volumeMounts: [{name: host, mountPath: /host, readOnly: true}]
      volumes: [{name: host, hostPath: {path: /usr}}]
