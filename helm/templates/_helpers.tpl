{{/* Shard 0 keeps the plain name, so that adding shards renames nothing. Takes (list $ shard). */}}
{{- define "jamwatch.instance" -}}
{{ (first .).Values.name }}{{ if last . }}-{{ last . }}{{ end }}
{{- end }}

{{- define "jamwatch.selector" -}}
app.kubernetes.io/name: jamwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "jamwatch.podSelector" -}}
{{ include "jamwatch.selector" (first .) }}
jamwatch/shard: {{ last . | quote }}
{{- end }}

{{- define "jamwatch.labels" -}}
{{ include "jamwatch.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "jamwatch.secret" -}}
{{ .Values.tokens.existingSecret | default (printf "%s-tokens" .Values.name) }}
{{- end }}

{{/* Takes (list $ variable key). */}}
{{- define "jamwatch.token" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: {name: {{ include "jamwatch.secret" (first .) }}, key: {{ last . }}}
{{- end }}

{{- define "jamwatch.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "jamwatch.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{/* Not empty if incidents get a volume. A RIC's cluster often has no storage class, and the pod would wait for ever. */}}
{{- define "jamwatch.persistent" -}}
{{- $enabled := toString .Values.persistence.enabled }}
{{- if eq $enabled "true" }}yes
{{- else if eq $enabled "auto" }}
  {{- $claim := lookup "v1" "PersistentVolumeClaim" .Release.Namespace (printf "%s-state" .Values.name) }}
  {{- if or .Values.persistence.storageClass $claim }}yes
  {{- else }}
    {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
      {{- if eq (dig "metadata" "annotations" "storageclass.kubernetes.io/is-default-class" "" .) "true" }}yes{{ end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The ports of the UDP feeds, separated by spaces. */}}
{{- define "jamwatch.feedPorts" -}}
{{- $ports := list }}
{{- range .Values.settings.feeds }}
  {{- if hasPrefix "udp://" (.url | default "") }}
    {{- $ports = append $ports (.url | trimSuffix "/" | splitList ":" | last) }}
  {{- end }}
{{- end }}
{{- $ports | uniq | join " " }}
{{- end }}
