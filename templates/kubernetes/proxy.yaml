# The proxy, for the pods of one namespace. Its URL may hold a password.
apiVersion: v1
kind: Secret
metadata: {name: proxy, namespace: $namespace}
stringData: $variables
