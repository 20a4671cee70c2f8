"""The lessons. Each is a TOML file of text, beside the recordings of the real runs that it explains.

Start with `lesson_file.py`.
"""
