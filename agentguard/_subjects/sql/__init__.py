"""What a SQL statement does: `sql.`."""
