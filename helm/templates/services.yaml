{{/* Takes (list $ shard suffix type). */}}
{{- define "jamwatch.service" }}
---
apiVersion: v1
kind: Service
metadata:
  name: service-ricxapp-{{ include "jamwatch.instance" (slice . 0 2) }}-{{ index . 2 }}
  labels:
    {{- include "jamwatch.labels" (first .) | nindent 4 }}
    app.kubernetes.io/component: {{ index . 2 }}
spec:
  type: {{ last . }}
  selector: {{- include "jamwatch.podSelector" (slice . 0 2) | nindent 4 }}
{{- end }}

{{- range $shard := until (int .Values.shards) }}
{{- include "jamwatch.service" (list $ $shard "http" "ClusterIP") }}
  ports:
    - {name: http, port: 8080, targetPort: http}
    {{- if $.Values.tls.existingSecret }}
    - {name: https, port: 8443, targetPort: https}
    {{- end }}
{{- include "jamwatch.service" (list $ $shard "rmr" "ClusterIP") }}
  ports:
    - {name: rmrdata, port: 4560, targetPort: rmrdata}
    - {name: rmrroute, port: 4561, targetPort: rmrroute}
{{- end }}

{{- if .Values.sidecar.enabled }}
{{- include "jamwatch.service" (list $ 0 "spectrum" .Values.sidecar.serviceType) }}
  ports:
    - {name: spectrum, port: 4570, targetPort: spectrum}
{{- end }}

{{- with include "jamwatch.feedPorts" . }}
{{- include "jamwatch.service" (list $ 0 "feeds" $.Values.feeds.serviceType) }}
  {{- if ne $.Values.feeds.serviceType "ClusterIP" }}
  externalTrafficPolicy: Local # keeps the gNB's address, which a feed's `sender` checks
  {{- end }}
  ports:
    {{- range splitList " " . }}
    - {name: feed-{{ . }}, port: {{ . }}, protocol: UDP}
    {{- end }}
{{- end }}
