# A part of the installer chart's Deployment: where the operator finds the API.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cozystack-operator, namespace: cozy-system}
spec:
  template:
    spec:
      containers:
        - name: cozystack-operator
          env:
            - {name: KUBERNETES_SERVICE_HOST, value: $host}
            - {name: KUBERNETES_SERVICE_PORT, value: $port}
