"""Add the turns that calls take on entities, and the last write to each."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "agentguard_turns",
        sa.Column("claim", sa.String(64), primary_key=True),
        sa.Column("depends", sa.Text, nullable=False),
        sa.Column("touches", sa.Text, nullable=False),
        sa.Column("stuck", sa.Boolean, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.create_table(
        "agentguard_writes",
        sa.Column("mark", sa.Text, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("writer", sa.Text, nullable=False),
    )
