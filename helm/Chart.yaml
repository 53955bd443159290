apiVersion: v2
name: jamwatch
description: O-RAN xApp that detects jamming from cross-layer KPIs and explains it
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.22.0-0"
