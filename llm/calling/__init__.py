"""One model call, from the agent's request to a reply that it can use.

`model_call.py` makes the attempts. Each writes a request, sends it, and reads the reply.
"""
