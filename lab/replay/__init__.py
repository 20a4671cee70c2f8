"""Running an agent's code again on a recording: replay, fork and step.

Each is another `Seam`, which answers some of the run's calls in place of the model and the tools.
"""
