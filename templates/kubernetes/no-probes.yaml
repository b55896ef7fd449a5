# A patch. Each node's kube-ovn-pinger would ping 1.1.1.1 and look up kube-ovn.io.
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.networking}
spec:
  components:
    kubeovn:
      values:
        kube-ovn:
          ipv4: {PINGER_EXTERNAL_ADDRESS: "", PINGER_EXTERNAL_DOMAIN: ""}
