"""The LINE channel: each chat or group is a session of the workspace agent."""
