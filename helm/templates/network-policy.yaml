{{- if .Values.networkPolicy.enabled }}
{{- $feedPorts := include "jamwatch.feedPorts" . }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Values.name }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "jamwatch.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .Values.networkPolicy.platformNamespace }}}
      ports: [{port: 8080}, {port: 4560}, {port: 4561}]
    - from:
        - podSelector:
            matchLabels: {{- include "jamwatch.selector" . | nindent 14 }}
      ports: [{port: 8080}, {port: 4570}]
    {{- if or .Values.networkPolicy.operators .Values.serviceMonitor.enabled }}
    - from:
        {{- with .Values.networkPolicy.operators }}{{ toYaml . | nindent 8 }}{{ end }}
        {{- if .Values.serviceMonitor.enabled }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .Values.serviceMonitor.prometheusNamespace }}}
        {{- end }}
      ports: [{port: 8080}, {port: 8443}]
    {{- end }}
    {{- if or .Values.sidecar.enabled $feedPorts }}
    - ports:
        {{- if .Values.sidecar.enabled }}
        - {port: 4570}
        {{- end }}
        {{- range compact (splitList " " $feedPorts) }}
        - {port: {{ . }}, protocol: UDP}
        {{- end }}
      {{- with .Values.networkPolicy.radios }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
