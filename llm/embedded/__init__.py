"""The model that runs on this computer when no provider is set."""
