cozystackOperator:
  image: ghcr.io/cozystack/standin:lab
  variant: talos
  disableTelemetry: false
cozystack:
  apiServerHost: ""
  apiServerPort: "6443"
