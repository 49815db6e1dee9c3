tests:
  - name: pressure and a first eviction fire, and an old count on a new target does not
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a",condition="MemoryPressure",status="true",pod="exporter"}
        values: 0x14 1x10
      - series: kube_node_status_condition{node="b",condition="Ready",status="true"}
        values: 1x25
      - { series: 'kubelet_running_pods{node="a"}', values: 9x25 }
      - { series: 'kubelet_evictions{node="a"}', values: _x15 1x10 }
      - { series: 'kubelet_running_pods{node="b"}', values: _x15 9x10 }
      - { series: 'kubelet_evictions{node="b"}', values: _x15 7x10 }
    promql_expr_test:
      - expr: count by (alertname, node) (ALERTS{node!="",alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="KubeletCheckNodePressure",node="a"}', value: 1 }
          - { labels: '{alertname="KubeletCheckPodEvictions",node="a"}', value: 1 }
