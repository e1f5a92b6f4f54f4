"""Vetting, installing, locking and serving packages: `package.`."""
