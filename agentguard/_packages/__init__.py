"""Vetting and installing packages: gather, decide, act."""
