"""Where settings come from: `.env` files, the trust that a folder needs, providers' presets, and whose home it is."""
