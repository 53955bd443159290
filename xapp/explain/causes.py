"""The ranked causes, and what they say together."""

from collections.abc import Sequence

from xapp.explain.definition import HEALTHY, NOT_SURE, Definition
from xapp.explain.explanation import Cause

JAMMING_THRESHOLD = 0.5
CONTESTED_SHARE = 0.2  # if "uplink only" and "downlink only" both hold this much, no link is named


def rank_causes(definition: Definition, probabilities: Sequence[float], *, may_be_healthy: bool = True) -> list[Cause]:
    """Where "nothing wrong" is no answer, as in an incident, its probability counts as "not sure"."""
    shares = dict(zip(definition.causes, probabilities, strict=True))
    if not may_be_healthy:
        shares[NOT_SURE] = min(shares[NOT_SURE] + shares.pop(HEALTHY), 1.0)
    causes = [Cause(name, definition.causes[name].label, share) for name, share in shares.items()]
    return sorted(causes, key=lambda cause: -cause.probability)


def jamming_share(definition: Definition, causes: Sequence[Cause]) -> float:
    return min(sum(cause.probability for cause in causes if definition.causes[cause.name].jams), 1.0)


def leading_cause(definition: Definition, causes: Sequence[Cause]) -> Cause:
    """The likeliest cause on the winning side: jamming may win although it is split over several causes."""
    jamming = jamming_share(definition, causes) >= JAMMING_THRESHOLD
    return next(cause for cause in causes if bool(definition.causes[cause.name].jams) == jamming)


def jammed_link(definition: Definition, causes: Sequence[Cause]) -> str | None:
    """downlink, uplink or both. None unless jamming is likely and the evidence points one way."""
    total = jamming_share(definition, causes)
    if total < JAMMING_THRESHOLD:
        return None
    shares = dict.fromkeys(("downlink", "uplink", "both"), 0.0)
    for cause in causes:
        if link := definition.causes[cause.name].jams:
            shares[link] += cause.probability / total
    if min(shares["downlink"], shares["uplink"]) > CONTESTED_SHARE:
        return None
    return max(shares, key=shares.__getitem__)
