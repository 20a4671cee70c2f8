"""The workspace agent's tools: files, Python, pictures and skills.

`toolset.py` lists them, and `run_workspace.py` is what they share during one run.
"""
