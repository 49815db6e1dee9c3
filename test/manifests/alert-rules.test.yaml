# For `promtool test rules`; chart.test.ts adds the rendered rules. Each case lists all that fires.
tests:
  - name: one sound replica of two is enough, and a stale cluster is named
    interval: 1m
    input_series:
      - { series: 'up{job="kubelet-check",namespace="bots",pod="a"}', values: 1x60 }
      - { series: 'up{job="kubelet-check",namespace="bots",pod="b"}', values: '0x60' }
      - series: kubelet_check_slack_connected{job="kubelet-check",namespace="bots",pod="a"}
        values: 1x60
      - series: kubelet_check_slack_connected{job="kubelet-check",namespace="bots",pod="b"}
        values: '0x60'
      - series: kubelet_check_sweep_interval_seconds{job="kubelet-check",namespace="bots"}
        values: 300x60
      - series: kubelet_check_sweep_age_seconds{job="kubelet-check",namespace="bots",cluster="fresh"}
        values: 290x60
      - series: kubelet_check_sweep_age_seconds{job="kubelet-check",namespace="bots",cluster="stale"}
        values: 0+60x60
    promql_expr_test:
      - { expr: ALERTS, eval_time: 15m, exp_samples: [] }
      - expr: &firing count by (alertname, cluster, node) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="KubeletCheckSweepStale",cluster="stale"}', value: 1 }

  - name: sweeps that are off are not stale
    interval: 1m
    input_series:
      - { series: 'up{job="kubelet-check",namespace="bots"}', values: 1x60 }
      - series: kubelet_check_sweep_interval_seconds{job="kubelet-check",namespace="bots"}
        values: '0x60'
      - series: kubelet_check_sweep_age_seconds{job="kubelet-check",namespace="bots",cluster="a"}
        values: 0+60x60
    promql_expr_test:
      - { expr: ALERTS, eval_time: 50m, exp_samples: [] }

  - name: the bot is gone, though one in another namespace runs
    interval: 1m
    input_series:
      - { series: 'up{job="kubelet-check",namespace="other"}', values: 1x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="KubeletCheckDown"}', value: 1 }]

  - name: Slack, the store, blindness and a leak
    interval: 1m
    input_series:
      - { series: 'up{job="kubelet-check",namespace="bots"}', values: 1x60 }
      - series: kubelet_check_slack_connected{job="kubelet-check",namespace="bots"}
        values: '0x60'
      - series: kubelet_check_store_up{job="kubelet-check",namespace="bots"}
        values: '0x60'
      - series: kubelet_check_nodes{job="kubelet-check",namespace="bots",cluster="a",verdict="unknown"}
        values: 6x60
      - series: kubelet_check_nodes{job="kubelet-check",namespace="bots",cluster="a",verdict="healthy"}
        values: 4x60
      - series: kubelet_check_nodes{job="kubelet-check",namespace="bots",cluster="b",verdict="unknown"}
        values: 4x60
      - series: kubelet_check_nodes{job="kubelet-check",namespace="bots",cluster="b",verdict="healthy"}
        values: 6x60
      - series: kubelet_check_node_eviction_seconds{job="kubelet-check",namespace="bots",cluster="b",node="soon",verdict="leak"}
        values: 7200x60
      - series: kubelet_check_node_eviction_seconds{job="kubelet-check",namespace="bots",cluster="b",node="later",verdict="leak"}
        values: 86400x60
      - series: kubelet_check_node_eviction_seconds{job="kubelet-check",namespace="bots",cluster="b",node="unproven",verdict="suspect"}
        values: 7200x60
    promql_expr_test:
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="KubeletCheckSlackDisconnected"}', value: 1 }
          - { labels: '{alertname="KubeletCheckStoreDown"}', value: 1 }
          - { labels: '{alertname="KubeletCheckBlind",cluster="a"}', value: 1 }
          - { labels: '{alertname="KubeletLeakNearEviction",cluster="b",node="soon"}', value: 1 }
