"""What every layer stands on: settings, events, the run record, terminal output and translations."""
