"""The parts that two paradigms build their work from: the thoughts of `tree`, and the orchestrator's plan of calls."""
