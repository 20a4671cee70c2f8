"""Judging an answer by something other than the model's opinion: tests, a command, or the results of the tools."""
