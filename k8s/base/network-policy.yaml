# Anyone may try mutual TLS. Only the namespace `monitoring` sees the metrics. Nothing goes out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: latte-pkg
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: latte-pkg}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 7443
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: 9464
