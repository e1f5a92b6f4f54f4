"""A pure reader of SQL: what each statement reads and writes. Importing it imports sqlglot."""

from agentguard._actions.sql.script import read_sql
from agentguard._actions.sql.statements import Statement

__all__ = ["Statement", "read_sql"]
