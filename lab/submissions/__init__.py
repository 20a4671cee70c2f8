"""Running other people's agents. Each works in a process of its own, which has no key, no network and no answers.

`remote_agent.py` stands in for it in an experiment, `process.py` starts it, and `inside.py` is what runs there.
"""
