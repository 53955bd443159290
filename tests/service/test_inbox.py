from collections import Counter

from xapp.service.inbox import Inbox, Message


def message(origin, received=0.0, size=0):
    return Message("kpm", origin, lambda: None, size, received)


def test_a_flooding_node_loses_its_own_oldest_messages_and_nobody_elses():
    inbox = Inbox(capacity=10)
    inbox.put(message("quiet", 0.5))
    for number in range(100):
        inbox.put(message("flood", number))
    inbox.put(message("late", 100))
    assert inbox.oldest() == 0.5
    messages, shortchanged = inbox.take(100)
    assert [held.origin for held in messages[:3]] == ["quiet", "flood", "late"]
    assert [held.received for held in messages if held.origin == "flood"] == list(range(92, 100))
    assert shortchanged == {"flood"} and inbox.dropped_by_origin() == {"flood": 92}
    assert inbox.take(1) == ([], set()) and inbox.oldest() is None


def test_at_three_times_the_load_every_node_gets_the_same_share():
    inbox, served = Inbox(capacity=100), Counter()
    for number in range(30_000):
        inbox.put(message(f"node-{number % 30}"))
        if number % 3 == 0:
            served.update(held.origin for held in inbox.take(1)[0])
        assert inbox.waiting <= 100
    assert len(served) == 30 and max(served.values()) - min(served.values()) <= 3
    assert inbox.dropped + inbox.waiting + served.total() == 30_000


def test_large_messages_are_bounded_by_their_bytes():
    inbox = Inbox(capacity_bytes=1000)
    for origin, size in [("small", 10)] * 5 + [("large", 400)] * 5:
        inbox.put(message(origin, size=size))
    assert Counter(held.origin for held in inbox.take(100)[0]) == {"small": 5, "large": 2}
