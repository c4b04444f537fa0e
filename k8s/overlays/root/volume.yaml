apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: latte-store
spec:
  # SQLite needs a local or block volume, not NFS.
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
