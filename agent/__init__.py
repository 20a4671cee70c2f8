"""The agents. Each paradigm is one short file here, and `registry.py` lists them.

Start with `react_agent.py`: most of the others call its loop.
"""
