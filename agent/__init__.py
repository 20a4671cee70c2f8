"""The paradigms, one to a file. Start with `react_agent.py`."""
