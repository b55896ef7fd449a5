# kube-vip as a static pod. Its container is that of kube-vip.yaml.
apiVersion: v1
kind: Pod
metadata: {name: kube-vip, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  # Where it finds this file, kube-vip asks the API under the name `kubernetes`.
  hostAliases:
    - {ip: 127.0.0.1, hostnames: [kubernetes]}
  containers:
    - volumeMounts:
        - {name: kubeconfig, mountPath: /etc/kubernetes/admin.conf, readOnly: true}
  volumes:
    # The admin's rights come from an object that kubeadm makes only through this very address.
    - name: kubeconfig
      hostPath: {path: /etc/kubernetes/super-admin.conf, type: File}
