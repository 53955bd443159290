# The RIC knows the xApp by this name: its Services are service-ricxapp-NAME-http and -rmr.
name: jamwatch

image:
  repository: jamwatch # built from the Dockerfile, and pushed where the cluster can pull it
  tag: "" # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Instances that divide the E2 nodes among them and share their state through the RIC's Redis.
shards: 1

# The settings of `jamwatch run`; `jamwatch settings` lists them. A change takes effect without a new pod.
# They go into a ConfigMap, so give secrets through `env`.
settings: {}
env: []

tokens:
  # A Secret with the keys read, write and sidecar. Default: generated once, and kept over upgrades.
  existingSecret: ""

tls:
  # A kubernetes.io/tls Secret. Operators then use HTTPS on port 8443.
  existingSecret: ""

persistence:
  # `auto` makes a claim if there is a storage class to serve it. The claim outlives an uninstall,
  # and keeps the class and size that it was made with.
  enabled: auto
  size: 4Gi
  storageClass: ""

# Enough for 500 cells of 32 UEs that report each second.
resources:
  requests: {cpu: 500m, memory: 448Mi}
  limits: {memory: 1Gi}

# Judges the frames of spectrum watchdogs, which connect to port 4570 of service-ricxapp-NAME-spectrum.
sidecar:
  enabled: false
  serviceType: NodePort
  env: []
  resources:
    requests: {cpu: 250m, memory: 192Mi}
    limits: {memory: 512Mi}

# Each udp:// feed in `settings.feeds` gets a port on service-ricxapp-NAME-feeds.
feeds:
  serviceType: NodePort

# Limits what comes in. RMR has no authentication, so only the platform may reach it.
networkPolicy:
  enabled: true
  platformNamespace: ricplt
  operators: [] # peers that may reach the API, such as an ingress controller. Port-forward always works.
  radios: [] # peers that may send watchdog frames and UDP feeds. Default: any.

# These two need the Prometheus operator.
serviceMonitor:
  enabled: false
  prometheusNamespace: monitoring
  labels: {}
alertRules:
  enabled: false
  labels: {}

# For a calibrated model or your own KPM profiles.
volumes: []
volumeMounts: []

nodeSelector: {}
tolerations: []
