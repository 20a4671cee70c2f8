"""Working with runs after the fact."""
