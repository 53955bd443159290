{{- if not .Values.tokens.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "jamwatch.secret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "jamwatch.secret" . }}
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
data:
  {{- range list "read" "write" "sidecar" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
