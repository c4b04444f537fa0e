apiVersion: 1
providers:
  - name: latte
    type: file
    options: {path: /etc/grafana/dashboards}
