"""A pure reader of SQL: what each statement reads and writes. Importing it imports sqlglot."""

from agentguard._subjects.sql.reader.changes import ANY, Changes, Name
from agentguard._subjects.sql.reader.script import read_sql
from agentguard._subjects.sql.reader.statements import Statement

__all__ = ["ANY", "Changes", "Name", "Statement", "read_sql"]
