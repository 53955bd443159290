import os
import shutil
import subprocess
from contextlib import ExitStack

import httpx
import pytest

from tests.redis_server import free_port
from tests.waiting import eventually

TOKEN = "test-admin"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real Kubernetes API server on loopback. It has no nodes, so no pod runs."""
    if not all(map(shutil.which, ["etcd", "kube-apiserver"])):
        pytest.skip("etcd and kube-apiserver are not installed")
    folder, (client, peer, port) = tmp_path_factory.mktemp("cluster"), (free_port() for _ in range(3))
    key, url = folder / "key.pem", f"https://127.0.0.1:{port}"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    (folder / "kubeconfig").touch(0o600)
    (folder / "kubeconfig").write_text(f"""
        clusters: [{{name: test, cluster: {{server: "{url}", insecure-skip-tls-verify: true}}}}]
        users: [{{name: test, user: {{token: {TOKEN}}}}}]
        contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
        current-context: test""")
    etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    commands = [
        f"etcd --data-dir={folder}/etcd --listen-client-urls={etcd} --advertise-client-urls={etcd}"
        f" --listen-peer-urls={peers} --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}",
        f"kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1"
        f" --secure-port={port} --endpoint-reconciler-type=none --cert-dir={folder} --service-account-key-file={key}"
        f" --service-account-signing-key-file={key} --service-account-issuer={url}"
        f" --service-cluster-ip-range=10.96.0.0/24 --token-auth-file={folder}/tokens.csv",
    ]
    with ExitStack() as stack:
        for command in commands:
            process = stack.enter_context(subprocess.Popen(command.split(), stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        api = stack.enter_context(
            httpx.Client(base_url=url, verify=False, trust_env=False, headers={"Authorization": f"Bearer {TOKEN}"})
        )

        def is_ready():
            try:
                return api.get("/readyz").is_success
            except httpx.TransportError:
                return False

        eventually(is_ready, 120)
        api.timeout = 60
        api.environment = os.environ | {"KUBECONFIG": str(folder / "kubeconfig")}
        yield api
