from datetime import UTC, datetime, timedelta

import pytest
import yaml

from agentguard import Guard


class Clock:
    now = datetime(2024, 5, 15, 20, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def session(write, clock):
    """A session in which `drop` needs these rules, over the fact `db` unless others are given."""

    def session(*rules, facts=None, context=None, tools=None, drop=None, **db):
        facts = facts or {"db": {"from": ["get", "audit"], "with": {"name": "args.name"}, **db}}
        require = [{"that": rule} if isinstance(rule, str) else rule for rule in rules]
        policy = {
            "extends": "none",
            "tools": {
                "get": {"effect": "read"},
                "audit": {"effect": "read"},
                "resize": {"effect": "write"},
                "drop": {"effect": "destroy", "facts": facts, "require": require, **(drop or {})},
                **(tools or {}),
            },
        }
        return Guard(write(yaml.safe_dump(policy)), clock=clock).session(context)

    return session
