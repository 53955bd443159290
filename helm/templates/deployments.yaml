{{- $persistent := include "jamwatch.persistent" . }}
{{- range $shard := until (int .Values.shards) }}
{{- $name := include "jamwatch.instance" (list $ $shard) }}
{{- if $persistent }}
{{- /* A claim that exists cannot change its class or shrink. */}}
{{- $kept := (lookup "v1" "PersistentVolumeClaim" $.Release.Namespace (printf "%s-state" $name)).spec | default dict }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-state
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: {{ dig "resources" "requests" "storage" $.Values.persistence.size $kept | quote }}}
  {{- with $kept.storageClassName | default $.Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ricxapp-{{ $name }}
  labels: {{- include "jamwatch.labels" $ | nindent 4 }}
spec:
  # Routes point at the Service, so two pods behind it would each get a part of the reports.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "jamwatch.podSelector" (list $ $shard) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "jamwatch.podSelector" (list $ $shard) | nindent 8 }}
    spec:
      hostname: {{ $name }}
      {{- include "jamwatch.pod" $ | nindent 6 }}
      containers:
        - name: xapp
          {{- include "jamwatch.container" $ | nindent 10 }}
          args: [run]
          envFrom:
            - configMapRef: {name: configmap-ricxapp-{{ $.Values.name }}-appenv}
            - configMapRef: {name: dbaas-appconfig, optional: true}
          env:
            - {name: RMR_SRC_ID, value: service-ricxapp-{{ $name }}-rmr.{{ $.Release.Namespace }}}
            - {name: JAMWATCH_SHARDS, value: {{ $.Values.shards | quote }}}
            - {name: JAMWATCH_SHARD, value: {{ quote $shard }}}
            - {name: JAMWATCH_STORE__FOLDER, value: /var/lib/jamwatch}
            {{- include "jamwatch.token" (list $ "JAMWATCH_API__READ_TOKEN" "read") | nindent 12 }}
            {{- include "jamwatch.token" (list $ "JAMWATCH_API__WRITE_TOKEN" "write") | nindent 12 }}
            {{- if $.Values.tls.existingSecret }}
            - {name: JAMWATCH_API__TLS_CERT, value: /etc/jamwatch/tls/tls.crt}
            - {name: JAMWATCH_API__TLS_KEY, value: /etc/jamwatch/tls/tls.key}
            {{- end }}
            {{- if $.Values.sidecar.enabled }}
            - name: JAMWATCH_SPECTRUM__SIDECAR
              value: {{ if $shard }}service-ricxapp-{{ $.Values.name }}-spectrum{{ else }}127.0.0.1{{ end }}:4570
            {{- include "jamwatch.token" (list $ "JAMWATCH_SPECTRUM__TOKEN" "sidecar") | nindent 12 }}
            {{- end }}
            {{- with $.Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: rmrdata, containerPort: 4560}
            - {name: rmrroute, containerPort: 4561}
            {{- if $.Values.tls.existingSecret }}
            - {name: https, containerPort: 8443}
            {{- end }}
          startupProbe:
            httpGet: {path: /ric/v1/health/alive, port: http}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /ric/v1/health/alive, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # Ready does not wait for routes: the RIC can push them only to a ready pod.
          readinessProbe:
            httpGet: {path: /ric/v1/health/ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 10
          resources: {{ toJson $.Values.resources }}
          volumeMounts:
            - {name: config, mountPath: /opt/ric/config, readOnly: true}
            - {name: state, mountPath: /var/lib/jamwatch}
            - {name: scratch, mountPath: /tmp, subPath: xapp}
            {{- if $.Values.tls.existingSecret }}
            - {name: tls, mountPath: /etc/jamwatch/tls, readOnly: true}
            {{- end }}
            {{- with $.Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- if and $.Values.sidecar.enabled (not $shard) }}
        # It has no readiness probe, which would take the xApp out of its Services too.
        - name: sidecar
          {{- include "jamwatch.container" $ | nindent 10 }}
          args: [sidecar]
          env:
            - {name: JAMWATCH_SIDECAR_LISTEN, value: "0.0.0.0:4570"}
            - {name: JAMWATCH_SIDECAR_STATE, value: /var/lib/jamwatch/spectrum}
            {{- include "jamwatch.token" (list $ "JAMWATCH_SIDECAR_TOKEN" "sidecar") | nindent 12 }}
            {{- with $.Values.sidecar.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: spectrum, containerPort: 4570}
          livenessProbe:
            tcpSocket: {port: spectrum}
            initialDelaySeconds: 30
            periodSeconds: 30
          resources: {{ toJson $.Values.sidecar.resources }}
          volumeMounts:
            - {name: state, mountPath: /var/lib/jamwatch}
            - {name: scratch, mountPath: /tmp, subPath: sidecar}
            {{- with $.Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- end }}
      volumes:
        - name: config
          configMap: {name: configmap-ricxapp-{{ $.Values.name }}-appconfig}
        - name: state
          {{- if $persistent }}
          persistentVolumeClaim: {claimName: {{ $name }}-state}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: scratch
          emptyDir: {sizeLimit: 512Mi}
        {{- with $.Values.tls.existingSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with $.Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
