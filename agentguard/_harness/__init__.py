"""Offline measurement: trace readers and replay."""
