"""OpenAI's chat protocol under /v1, so that any chat client can use an agent as if it were a model."""
