"""What a tool is, and the manager that offers tools to a model and runs its calls.

The tools that come with the playground are in `builtin/`.
"""
