import pytest

from agent.core.response import Tally
from runtime.events import ModelReply


@pytest.mark.parametrize(
    ("calls", "waited"),
    [
        ([(0, 2), (5, 6)], 3),
        ([(0, 2), (0, 4), (0, 6)], 6),  # the samples of a vote, which wait for each other
        ([(1, 2), (4, 5), (0, 9)], 9),
        ([(-8, 0), (0, 3)], 3),  # a fork replays a call of eight seconds at once
    ],
)
def test_the_time_spent_on_the_model_is_never_more_than_the_runs(calls, waited):
    tally = Tally()
    for began, ended in calls:
        tally(ModelReply(message={}, at=ended, seconds=ended - began))
    assert tally.model_seconds == waited
