# For `hardening: cis`. Metadata only, so that no Secret's contents are logged.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
