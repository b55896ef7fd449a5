# A patch. This release has the issuers for Let's Encrypt, and fails if that is not reached. All
# that needs cert-manager would wait for it.
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.cert-manager}
spec:
  components:
    cert-manager-issuers: {enabled: false}
