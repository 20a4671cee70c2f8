"""The workspace agent's tools: files, Python, pictures and skills."""
