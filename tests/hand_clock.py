import time


class HandClock:
    """The service's clock, which moves only when a test sets `time`."""

    def __init__(self):
        self.time = float(int(time.time()))

    def now(self):
        return self.time

    def problem(self):
        return None
