# For `hardening: cis`.
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      # `baseline` is what Cozystack is built for on Talos.
      defaults:
        enforce: baseline
        audit: restricted
        warn: restricted
      # The hook of Cozystack's installer needs the host network.
      exemptions:
        namespaces: [kube-system]
  - name: EventRateLimit
    configuration:
      apiVersion: eventratelimit.admission.k8s.io/v1alpha1
      kind: Configuration
      limits:
        - {type: Server, qps: 5000, burst: 20000}
        - {type: Namespace, qps: 50, burst: 500}
