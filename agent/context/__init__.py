"""What a model is shown beside its task: earlier turns, notes on older ones, memories and the persona."""
