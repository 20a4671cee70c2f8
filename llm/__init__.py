"""The model client, and everything that makes real providers look alike to an agent.

Start with `llm_client.py`. It hands each request to `calling/`, which sends it through one of the `backends/`.
"""
