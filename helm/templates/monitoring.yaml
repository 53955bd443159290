{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Values.name }}
  labels:
    {{- include "jamwatch.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "jamwatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: http
  endpoints:
    - path: /metrics
      interval: 15s
      authorization:
        credentials: {name: {{ include "jamwatch.secret" . }}, key: read}
      {{- with .Values.tls.existingSecret }}
      port: https
      scheme: https
      tlsConfig:
        serverName: service-ricxapp-{{ $.Values.name }}-http.{{ $.Release.Namespace }}
        ca:
          secret: {name: {{ quote . }}, key: tls.crt}
      {{- else }}
      port: http
      {{- end }}
{{- end }}
{{- if .Values.alertRules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Values.name }}
  labels:
    {{- include "jamwatch.labels" . | nindent 4 }}
    {{- with .Values.alertRules.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
