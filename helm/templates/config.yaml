{{- $inOscRic := and (dig "ric" "enabled" true .Values.settings) (has (dig "ric" "platform" "auto" .Values.settings) (list "auto" "osc")) }}
{{- if and $inOscRic (ne .Release.Namespace "ricxapp") }}
{{- fail "The RIC routes only to xApps in the namespace ricxapp: add --namespace ricxapp" }}
{{- end }}
{{- range list "api.host" "api.port" "api.tls_port" "store.folder" "spectrum.sidecar" }}
  {{- $keys := splitList "." . }}
  {{- if dig (first $keys) (last $keys) "" $.Values.settings }}{{ fail (printf "The chart sets settings.%s itself" .) }}{{ end }}
{{- end }}
{{- range list "api.read_token" "api.write_token" "spectrum.token" "webhook.secret" }}
  {{- $keys := splitList "." . }}
  {{- if dig (first $keys) (last $keys) "" $.Values.settings }}
    {{- fail (printf "settings.%s would be readable in a ConfigMap: give it from a Secret, through `tokens` or `env`" .) }}
  {{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: configmap-ricxapp-{{ .Values.name }}-appconfig
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
data:
  config-file.json: {{ dict "name" .Values.name "controls" .Values.settings | toJson | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: configmap-ricxapp-{{ .Values.name }}-appenv
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
data:
  XAPP_DESCRIPTOR_PATH: /opt/ric/config
  RMR_RTG_SVC: "4561"
  {{- if $inOscRic }}
  DBAAS_SERVICE_HOST: service-ricplt-dbaas-tcp.ricplt
  DBAAS_SERVICE_PORT: "6379"
  {{- end }}
