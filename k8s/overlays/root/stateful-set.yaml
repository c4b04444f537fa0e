apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: latte-pkg
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: latte-pkg
          volumeMounts:
            - {name: store, mountPath: /var/lib/latte}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: latte-store}
