"""The loop around a call: decide, recover, ask, run, record."""
