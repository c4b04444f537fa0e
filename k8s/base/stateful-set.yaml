# Not a Deployment: a replica's audit chain is named after its host, so names should recur.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: latte-pkg
spec:
  serviceName: latte-pkg-pods
  # A pod that is sealed, or waits for its basis, must not hold back the next.
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: latte-pkg}
  template:
    metadata:
      labels: {app.kubernetes.io/name: latte-pkg}
    spec:
      serviceAccountName: latte-pkg
      enableServiceLinks: false
      # The preStop pause, then limits.drain_seconds (20), then the last audit checkpoint.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: latte-pkg
          image: latte-pkg
          args: [serve, --config, /etc/latte/config/config.yaml]
          ports:
            - {name: grpc, containerPort: 7443}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            # Keeps accepting connections until every node has stopped sending them here.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # No subPath: the server reloads these files when the kubelet replaces them.
          volumeMounts:
            - {name: config, mountPath: /etc/latte/config, readOnly: true}
            - {name: policy, mountPath: /etc/latte/policy, readOnly: true}
            - {name: tls, mountPath: /etc/latte/tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: latte-config}
        - name: policy
          configMap: {name: latte-policy}
        - name: tls
          secret: {secretName: latte-tls, defaultMode: 0440}
