from xapp.detect.incident import HistoryEntry, Incident
from xapp.explain.explanation import Cause, Explanation

CAUSES = [Cause("uplink_jamming", "Uplink jamming", 0.9), Cause("fade", "A fade", 0.1)]
EXPLANATION = Explanation(0.9, CAUSES, "The uplink SNR fell.", "Look at the spectrum.", "uplink")


def incident(name, opened_at=100.0, lasted=10.0, *, cell="cell-1", kind="jamming", delay=2.0):
    return Incident(
        id=name,
        cell=cell,
        kind=kind,
        onset_at=opened_at - delay,
        opened_at=opened_at,
        closed_at=None if lasted is None else opened_at + lasted,
        causes=CAUSES,
        history=[HistoryEntry(opened_at, kind, "Opened.")],
        explanation=EXPLANATION,
    )
