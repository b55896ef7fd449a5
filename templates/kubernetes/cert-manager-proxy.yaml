# A patch. Cozystack always has issuers for Let's Encrypt, whose release fails if that is not reached.
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.cert-manager}
spec:
  components:
    cert-manager:
      values:
        cert-manager:
          extraEnv: $variables
