apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: latte-pkg
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: latte-pkg}
  endpoints:
    - port: metrics
      interval: 15s
      # The rules and the dashboard know a key manager by its job, such as latte-eng.
      relabelings:
        - {sourceLabels: [__meta_kubernetes_namespace], targetLabel: job}
