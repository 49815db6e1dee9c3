apiVersion: v2
name: kubelet-check
description: A Slack bot that finds what is eating a node's memory, and safely restarts leaking kubelets
type: application
version: 0.1.0
appVersion: 0.1.0
