# The Platform Package, from which Cozystack's operator installs all the rest.
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.cozystack-platform}
spec:
  variant: $variant
  components:
    platform:
      values: $values
