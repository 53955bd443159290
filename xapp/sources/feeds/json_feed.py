"""A feed whose messages are JSON objects."""

import json

from xapp.errors import InputError
from xapp.sources.feeds.base import Clock, Deliver, Feed
from xapp.sources.messages import JsonStack, Message, MessageDecoder
from xapp.sources.settings import FeedSettings


class JsonFeed(Feed):
    stack: JsonStack

    def __init__(self, settings: FeedSettings, now: Clock, deliver: Deliver) -> None:
        super().__init__(settings, now, deliver)
        self._decoder = MessageDecoder(self.stack)

    def _parse(self, text: str | bytes) -> Message:
        """Empty if it is no JSON object."""
        with self._surviving_bad_message():
            message = json.loads(text)
            if isinstance(message, dict):
                return message
            raise InputError("it is not a JSON object")
        return {}

    def _handle(self, message: Message) -> None:
        with self._surviving_bad_message():
            if (reports := self._decoder.decode(message, self._now())) is not None:
                self._emit(reports)
