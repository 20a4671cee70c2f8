"""Two sandboxes for a model's Python code, under the same rules.

Code never touches the workspace. It works on a copy, and its changes come back under the rules of `write_file`.
"""
