# A patch. The installer chart's switch reaches only the operator, and the controller has its own.
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.cozystack-engine}
spec:
  components:
    cozystack-controller:
      values:
        cozystackController:
          disableTelemetry: true
