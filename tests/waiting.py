import time

DEADLINE_S = 30
POLL_S = 0.01


def eventually(condition, timeout=DEADLINE_S):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(POLL_S)
    return value
