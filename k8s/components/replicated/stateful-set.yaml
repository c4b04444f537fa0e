apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: latte-pkg
spec:
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: latte-pkg}
      containers:
        - name: latte-pkg
          resources:
            requests: {cpu: "1", memory: 256Mi}
          # libpq reads these, which keeps the password out of the configuration.
          env:
            - {name: PGHOST, valueFrom: {secretKeyRef: {name: latte-database, key: host}}}
            - {name: PGPORT, valueFrom: {secretKeyRef: {name: latte-database, key: port}}}
            - {name: PGDATABASE, valueFrom: {secretKeyRef: {name: latte-database, key: dbname}}}
            - {name: PGUSER, valueFrom: {secretKeyRef: {name: latte-database, key: user}}}
            - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: latte-database, key: password}}}
          volumeMounts:
            - {name: database, mountPath: /etc/latte/database, readOnly: true}
            - {name: realm, mountPath: /etc/latte/realm, readOnly: true}
            - {name: sealing, mountPath: /etc/latte/sealing, readOnly: true}
      volumes:
        - name: database
          secret:
            secretName: latte-database
            items: [{key: ca.crt, path: ca.crt}]
        - name: realm
          configMap: {name: latte-realm}
        - name: sealing
          secret: {secretName: latte-sealing, defaultMode: 0440}
