"""The tools that come with the playground."""
