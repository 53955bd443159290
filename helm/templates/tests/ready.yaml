apiVersion: v1
kind: Pod
metadata:
  name: {{ .Values.name }}-test
  labels: {{- include "jamwatch.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  {{- include "jamwatch.pod" . | nindent 2 }}
  containers:
    - name: test
      {{- include "jamwatch.container" . | nindent 6 }}
      command:
        - python
        - -c
        - |
          import sys, urllib.request
          for url in sys.argv[1:]:
              print(url, urllib.request.urlopen(url + "/ric/v1/health/ready", timeout=30).status)
      args:
        {{- range $shard := until (int .Values.shards) }}
        - http://service-ricxapp-{{ include "jamwatch.instance" (list $ $shard) }}-http:8080
        {{- end }}
