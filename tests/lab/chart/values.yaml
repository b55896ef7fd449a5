cozystackOperator:
  image: ghcr.io/cozystack/standin:lab
  variant: talos
  disableTelemetry: false
  platformSourceUrl: oci://ghcr.io/cozystack/cozystack/cozystack-packages
  platformSourceRef: digest=sha256:e0c93e3685ebe83173fa7dbed32a778a0503cfe77389bc5dfbe8b75d3bacf2db
  platformSourceSecret: ""
cozystack:
  apiServerHost: ""
  apiServerPort: "6443"
