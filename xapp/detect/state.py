"""Everything that the engine remembers, as one NumPy record per cell and per UE.

Records let compiled code and Python share the state, and let a snapshot store it by field name.
Times are on the reports' clock.
"""

import numpy as np

from xapp.detect import autoencoders
from xapp.detect.channels import COUNT, KPI_COUNT

# The rows of a baseline, which has a column per channel.
MEAN, VARIANCE, UNEXPLAINED, WEIGHT = range(4)
_BASELINE = ("f8", (4, COUNT))
_OWN_BASELINE = ("f4", (4, COUNT))  # a UE's steps are large enough for single precision
_CHANNELS = ("f4", (COUNT,))
_KPIS = ("f4", (KPI_COUNT,))

# The rows of a cell's accumulators. The first two are channels.DOWNLINK and channels.UPLINK.
WORSE = 2  # a worse link or longer queues, whatever the cause
_TESTS = ("f8", (3,))

NOBODY = -1
ABSENT, PRESENT, GONE = range(3)  # a UE's `presence`; one that is GONE keeps its baselines for a while

UE = np.dtype(
    [
        ("cell", "i4"),
        ("next", "i4"),  # the cell's UEs form a linked list
        ("whole_cell", "?"),
        ("presence", "i1"),
        ("accepted", "?"),  # no longer judged against the cell
        ("counted", "?"),  # among the UEs that the cell's baseline has seen
        ("attached_at", "f8"),
        ("seen_at", "f8"),
        ("learned_at", "f8"),
        ("busy_at", "f8"),
        ("period", "f8"),
        ("held_s", "f8"),  # for how long suspicion has stopped its learning
        ("pooled", *_KPIS),
        ("pooled_weight", *_KPIS),
        ("level", *_CHANNELS),
        ("last_level", *_CHANNELS),
        ("noise", *_CHANNELS),
        ("fast", *_OWN_BASELINE),
        ("slow", *_OWN_BASELINE),
        ("judged_at", *_TESTS),
        ("surprise", *_TESTS),  # of the last report, in standard deviations
        ("recent_surprise", *_TESTS),
        ("loss_db", "f8"),  # the largest loss of quality that the signal does not account for
        ("gain", "f8"),  # like surprise, for an improvement
        ("signal_loss_db", "f8"),
        ("headroom_loss", "f8"),
        ("measured_at", "f8", (KPI_COUNT,)),
        ("recent", *_KPIS),  # level over the last few seconds
        ("expected", *_KPIS),
        ("spread", *_KPIS),
        ("previous", *_KPIS),
        ("jitter", *_KPIS),
        ("usual_jitter", *_KPIS),
        ("anomaly", "f8"),  # the ensemble's score
    ],
    align=True,
)

LEARNED = [
    ("usual", *_BASELINE),  # over all its UEs
    ("usual_fast", *_BASELINE),  # how far a UE strays from its own fast baseline; MEAN is not used
    ("usual_slow", *_BASELINE),
    ("ues_learned", "f8"),
    ("learned_s", "f8"),
    ("usual_churn", "f8"),  # re-attachments a second
    ("excursions", "f8", (2,)),  # per link: rises of the evidence that came to nothing
    ("excursion_sum", "f8", (2,)),  # of their peaks
    *autoencoders.FIELDS,
]
"""The fields of a cell that a model carries."""

CELL = np.dtype(
    [
        *LEARNED,
        # Set from outside.
        ("false_alarms_per_week", "f8"),
        ("tolerance", "f8"),  # divides every surprise
        ("frozen", "?"),
        ("jammed", "?"),  # a jamming incident is open
        ("jammed_at", "f8"),
        ("excused_until", "f8"),
        ("watchdog_alarm_until", "f8"),
        ("wake_at", "f8"),
        ("flags", "i4"),  # as Python last saw them
        # Presence.
        ("first_ue", "i4"),
        ("started", "?"),
        ("seen_at", "f8"),
        ("stepped_at", "f8"),
        ("silent_at", "f8"),
        ("period", "f8"),
        ("ues", "i4"),
        ("busy_at", "f8"),
        ("vanished", "f8"),  # busy UEs that left within the last few seconds
        ("vanished_at", "f8"),
        ("outage", "?"),
        ("survivors", "i4"),  # UEs that stayed when the others vanished
        ("turnover", "f8"),  # recent arrivals less departures
        ("churn", "f8"),  # re-attachments, forgotten over a minute
        ("lost", "f8"),  # UEs that vanished while their quality collapsed, forgotten likewise
        ("kpi_seen_at", "f8", (KPI_COUNT,)),
        # Evidence.
        ("evidence", *_TESTS),  # 1 is enough for an incident
        ("peak", *_TESTS),
        ("recent_surprise", *_TESTS),
        ("updated_at", *_TESTS),
        ("onset_at", *_TESTS),
        ("bad_at", *_TESTS),
        ("good_s", *_TESTS),  # good data since then
        ("longest_lull_s", "f8"),
        ("improved_s", "f8"),
        ("shared_headroom_loss", "f8"),  # that most UEs have
    ],
    align=True,
)

MOMENTS = ("excused_until", "watchdog_alarm_until", "vanished_at", "busy_at", "kpi_seen_at", "updated_at", "bad_at")
"""The fields of a cell that start as "never": a recording's clock may start at zero."""
