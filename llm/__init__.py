"""The model client, and everything that makes real providers look alike to an agent."""
