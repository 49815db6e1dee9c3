groups:
  - name: kubelet-check
    rules:
      - alert: KubeletCheckDown
        expr: absent(up{job="kubelet-check"} == 1)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No replica of kubelet-check answers, so nobody is watching the kubelets.
      - alert: KubeletCheckSweepStale
        expr: |
          min by (cluster) (kubelet_check_sweep_age_seconds{job="kubelet-check"})
            > on () group_left 3 * max(kubelet_check_sweep_interval_seconds{job="kubelet-check"} > 0)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No sweep of {{ $labels.cluster }} has finished for {{ $value | humanizeDuration }}.
          description: Run `kubelet-check doctor` in the bot's pod.
      - alert: KubeletCheckBlind
        expr: |
          max by (cluster) (kubelet_check_nodes{job="kubelet-check",verdict="unknown"})
            > sum by (cluster) (max by (cluster, verdict) (kubelet_check_nodes{job="kubelet-check"})) / 2
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Most kubelets of {{ $labels.cluster }} cannot be measured.
          description: Run `kubelet-check doctor` in the bot's pod.
      - alert: KubeletCheckSlackDisconnected
        expr: max(kubelet_check_slack_connected{job="kubelet-check"}) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No replica of kubelet-check is connected to Slack.
      - alert: KubeletCheckStoreDown
        expr: max(kubelet_check_store_up{job="kubelet-check"}) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: kubelet-check cannot write to its store, so sweeps, restarts and pauses fail.
          description: Run `kubelet-check doctor` in the bot's pod.
      - alert: KubeletLeakNearEviction
        expr: min by (cluster, node) (kubelet_check_node_eviction_seconds{job="kubelet-check",verdict="leak"}) < 6 * 3600
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The kubelet of {{ $labels.cluster }}/{{ $labels.node }} leaks, and pod evictions could start in {{ $value | humanizeDuration }}.
          description: Type `/kubelet-check {{ $labels.cluster }}/{{ $labels.node }}` in Slack.
