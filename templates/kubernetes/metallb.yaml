# The addresses of `load_balancer`, announced by ARP or by BGP.
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: cozystack, namespace: cozy-metallb}
spec:
  addresses: $addresses
---
apiVersion: metallb.io/v1beta1
kind: $advertisement
metadata: {name: cozystack, namespace: cozy-metallb}
spec:
  ipAddressPools: [cozystack]
