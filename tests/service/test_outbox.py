import base64
import hashlib
import hmac
import json
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from tests.waiting import eventually
from xapp.service import outbox
from xapp.service.outbox import Outbox, Undeliverable
from xapp.service.settings import WebhookSettings
from xapp.service.webhook import Webhook, signature
from xapp.store import Store

SECRET = "0123456789abcdef"


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_RETRY_S", 0.001)
    return SimpleNamespace(store=Store(None), instance="0")


def drain(box):
    box.start()
    eventually(lambda: not box.status().counters["owed"])
    box.stop()
    return box.status()


def test_what_an_earlier_process_owed_is_delivered_in_order_through_failures(hub):
    earlier, attempts = Outbox(hub, "webhook", print), []
    earlier.put({"id": 1})
    earlier.put({"id": 2})

    def deliver(notification):
        attempts.append(notification["id"])
        if len(attempts) < 3:
            raise ConnectionError
        if notification["id"] == 2:
            raise Undeliverable("HTTP 400")

    later = Outbox(hub, "webhook", deliver)
    later.put({"id": 3})
    status = drain(later)
    assert attempts == [1, 1, 1, 2, 3] and status.problem is None
    assert status.counters == {"delivered": 2, "retries": 2, "refused": 1, "dropped": 0, "owed": 0}
    assert not Outbox(hub, "webhook", print).status().counters["owed"]


def test_nothing_is_owed_for_a_transaction_that_failed(hub):
    box = Outbox(hub, "webhook", print)
    with pytest.raises(RuntimeError), hub.store.transaction():
        box.put({"id": 1})
        raise RuntimeError
    assert not box.status().counters["owed"] and not hub.store.items("outbox.webhook.0")


def test_a_full_outbox_drops_its_oldest(hub, monkeypatch):
    monkeypatch.setattr(outbox, "CAPACITY", 3)
    delivered = []
    box = Outbox(hub, "webhook", delivered.append)
    for number in range(10):
        box.put({"id": number})
    assert len(hub.store.items("outbox.webhook.0")) == 3
    assert drain(box).counters["dropped"] == 7 and delivered == [{"id": 7}, {"id": 8}, {"id": 9}]


def test_the_receiver_can_check_the_signature(receiver):
    Webhook(WebhookSettings(url=receiver.url, secret=SECRET)).deliver({"id": "n-1", "cell": "é"})
    headers, body = receiver.requests[0]
    signed = f"n-1.{headers['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.new(SECRET.encode(), signed, hashlib.sha256).digest()).decode()
    assert (headers["webhook-id"], headers["webhook-signature"]) == ("n-1", f"v1,{expected}")
    assert json.loads(body) == {"id": "n-1", "cell": "é"}


def test_an_encoded_secret_signs_with_the_bytes_that_it_encodes():
    settings = WebhookSettings(url="http://127.0.0.1/", secret="whsec_" + base64.b64encode(SECRET.encode()).decode())
    assert signature(settings.signing_key(), "a", "1", b"{}") == signature(SECRET.encode(), "a", "1", b"{}")


@pytest.mark.parametrize(("status", "error"), [(400, Undeliverable), (401, ConnectionError), (302, ConnectionError)])
def test_only_a_refusal_of_the_message_itself_is_final(receiver, status, error):
    receiver.status = status
    with pytest.raises(error, match=str(status)) as raised:
        Webhook(WebhookSettings(url=receiver.url + "?token=hush", secret=SECRET)).deliver({"id": "n"})
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    "settings", [{"url": "http://127.0.0.1/hush"}, {"url": "127.0.0.1/hush", "secret": SECRET}], ids=["secret", "url"]
)
def test_a_webhook_that_cannot_work_is_refused(settings):
    with pytest.raises(ValidationError) as raised:
        WebhookSettings(**settings)
    assert "hush" not in str(raised.value)
