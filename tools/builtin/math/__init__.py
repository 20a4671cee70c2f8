"""The math tutor's tools: exact computation with SymPy, and a table of formulas."""
