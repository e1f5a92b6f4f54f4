"""Alembic's entry point. The store passes a connection that already holds the write lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="agentguard_version")
context.run_migrations()
