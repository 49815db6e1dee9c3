apiVersion: v2
name: kubelet-check
description: A Slack bot that finds leaking kubelets and restarts them safely
type: application
version: 0.1.0
appVersion: 0.1.0
