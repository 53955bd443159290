import json

import pytest


@pytest.fixture(scope="session")
def vectors(shared_data):
    content = json.loads((shared_data / "e2" / "kpm_vectors.json").read_text())
    listed = content["vectors"] if isinstance(content, dict) else content
    return {vector["id"]: vector | {"bytes": bytes.fromhex(vector["hex"])} for vector in listed}
