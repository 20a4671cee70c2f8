"""Short ways to run an agent in a test and look at its events."""

import time

from agent.react_agent import ReActAgent
from runtime.events import Notice
from runtime.text.strings import fill


def run(task="a task", kind=ReActAgent, **options):
    """The response, with the run's events attached."""
    events = []
    response = kind(**{"tool_names": ["calculator"], **options}).run_sync(task, listeners=[events.append])
    response.events = events
    return response


def of_type(response, kind):
    return [event for event in response.events if isinstance(event, kind)]


def notices(response):
    """Notices and repairs, as one text."""
    return "\n".join(fill(event.text, event.values) for event in of_type(response, Notice))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
