# One router of `load_balancer.bgp`.
apiVersion: metallb.io/v1beta2
kind: BGPPeer
metadata: {name: $name, namespace: cozy-metallb}
spec:
  myASN: $own_asn
  peerASN: $asn
  peerAddress: $address
