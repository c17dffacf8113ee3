apiVersion: 1
providers:
  - name: mekiki
    type: file
    options: { path: /etc/grafana/dashboards }
