"""What a shell command does: `shell.`. The reader is slow to import, so `check` and `session` import it late."""
