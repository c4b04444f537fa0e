apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: latte-pkg
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: latte-pkg}
