"""A model's text as HTML: its Markdown, its formulas and its code."""
