# The stock alerts for these two have the severity `info`, which kube-prometheus inhibits.
groups:
  - name: kubelet-check-webhook
    rules:
      - alert: KubeletCheckNodePressure
        expr: max by (cluster, node, condition) (kube_node_status_condition{condition=~"(Memory|Disk|PID)Pressure",status="true"}) == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.node }} reports {{ $labels.condition }}.'
      - alert: KubeletCheckPodEvictions
        # The counter appears with the first eviction, and increase() does not see that step. It
        # is new only if the kubelet was scraped before without it.
        expr: |
          max by (cluster, node) (
            increase(kubelet_evictions[10m]) > 0
              or (
                (kubelet_evictions > 0 unless kubelet_evictions offset 10m)
                  and on (cluster, node) kubelet_running_pods offset 10m
              )
          )
        labels: { severity: warning }
        annotations:
          summary: The kubelet of {{ $labels.node }} is evicting pods.
