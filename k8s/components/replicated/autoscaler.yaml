apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: latte-pkg
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: latte-pkg}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    # The rush of a new epoch comes in waves.
    scaleDown: {stabilizationWindowSeconds: 1800}
