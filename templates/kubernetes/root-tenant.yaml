# A patch that turns on the root tenant's services.
apiVersion: apps.cozystack.io/v1alpha1
kind: Tenant
metadata: {name: root, namespace: tenant-root}
spec: $services
