"""The chart against a real API server, which refuses what `helm lint` lets through."""

import pytest

from tests.deploy.chart import CHART, NAMESPACE, helm, render

CORE = f"/api/v1/namespaces/{NAMESPACE}"
LAB = {"ipBlock": {"cidr": "192.0.2.0/24"}}
EVERY_OPTION = {
    "image": {"repository": "registry.example.com/jamwatch", "tag": "edge", "pullPolicy": "Always"},
    "imagePullSecrets": [{"name": "registry"}],
    "shards": 2,
    "settings": {
        "detect": {"false_alarms_per_week": 0.5},
        "feeds": [{"name": "lab", "stack": "srsran", "url": "udp://0.0.0.0:55555"}],
    },
    "env": [{"name": "JAMWATCH_WEBHOOK__SECRET", "valueFrom": {"secretKeyRef": {"name": "hook", "key": "secret"}}}],
    "tls": {"existingSecret": "jamwatch-tls"},
    "persistence": {"enabled": True, "size": "1Gi", "storageClass": "fast"},
    "sidecar": {"enabled": True, "env": [{"name": "JAMWATCH_SIDECAR_LEARN_S", "value": "30"}]},
    "networkPolicy": {"operators": [LAB], "radios": [LAB]},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "alertRules": {"enabled": True, "labels": {"release": "prometheus"}},
    "volumes": [{"name": "model", "configMap": {"name": "site"}}],
    "volumeMounts": [{"name": "model", "mountPath": "/model"}],
    "nodeSelector": {"role": "ric"},
    "tolerations": [{"key": "ric", "operator": "Exists"}],
}


@pytest.fixture(scope="module")
def ric(cluster):
    # Under `restricted`, the server warns of a Deployment, and refuses a Pod, that asks for any privilege.
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    cluster.post("/api/v1/namespaces", json={"metadata": {"name": NAMESPACE, "labels": labels}}).raise_for_status()
    for kind in ("ServiceMonitor", "PrometheusRule"):
        plural, schema = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        spec = {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
        }
        definition = {"metadata": {"name": f"{plural}.monitoring.coreos.com"}, "spec": spec}
        cluster.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition).raise_for_status()
    return cluster


def names(ric, path):
    items = ric.get(path).raise_for_status().json()["items"]
    return {item["metadata"]["name"] for item in items if "deletionTimestamp" not in item["metadata"]}


@pytest.mark.parametrize("program", ["helm", "helm3"])
@pytest.mark.parametrize("first", [{}, EVERY_OPTION], ids=["defaults first", "every option first"])
def test_install_upgrade_and_uninstall(ric, program, first):
    name = f"{program}-{len(first)}"

    def run(*words, values=None):
        values = None if values is None else values | {"name": name}
        return helm(*words, values=values, program=program, environment=ric.environment)

    def tokens():
        return ric.get(f"{CORE}/secrets/{name}-tokens").raise_for_status().json()["data"]

    notes = run("install", name, CHART, values=first)
    assert ("NO VOLUME" in notes) == (not first)
    assert {f"service-ricxapp-{name}-http", f"service-ricxapp-{name}-rmr"} <= names(ric, f"{CORE}/services")
    generated = tokens()
    assert len(set(generated.values())) == 3

    run("upgrade", name, CHART, values={} if first else EVERY_OPTION)
    assert tokens() == generated
    assert (f"service-ricxapp-{name}-1-rmr" in names(ric, f"{CORE}/services")) == (not first)

    run("uninstall", name)
    assert names(ric, f"{CORE}/services") == names(ric, f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments") == set()
    assert f"{name}-state" in names(ric, f"{CORE}/persistentvolumeclaims")


def test_the_pods_pass_the_restricted_security_standard(ric):
    ric.post(f"{CORE}/serviceaccounts", json={"metadata": {"name": "default"}}).raise_for_status()
    objects = render(**EVERY_OPTION)
    for pod in (objects["Deployment", "ricxapp-jamwatch"]["spec"]["template"], objects["Pod", "jamwatch-test"]):
        body = {"metadata": {"name": "trial"}, "spec": pod["spec"]}
        answer = ric.post(f"{CORE}/pods", json=body, params={"dryRun": "All", "fieldValidation": "Strict"})
        assert answer.is_success, answer.text


def test_a_default_storage_class_gets_the_incidents_a_volume(ric):
    default = {"name": "local", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    classes = "/apis/storage.k8s.io/v1/storageclasses"
    ric.post(classes, json={"metadata": default, "provisioner": "example.com/local"}).raise_for_status()
    try:
        assert "claimName: jamwatch-state" in helm(
            "install", "trial", CHART, "--dry-run=server", environment=ric.environment
        )
    finally:
        ric.delete(f"{classes}/local")
