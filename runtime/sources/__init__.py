"""Where settings come from: the environment and `.env` files, the trust that a folder needs, and providers' presets."""
