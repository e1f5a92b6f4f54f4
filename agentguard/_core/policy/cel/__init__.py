"""CEL with a third answer.

The CEL library parses and type-checks every expression and supplies the standard functions. Field
access, logic, comparison, arithmetic and the list macros are evaluated here, because the library cannot
say *which* absent field kept it from an answer, and lets null or a wrong type make `!=` true.
"""

from agentguard._core.policy.cel.expression import Expression
from agentguard._core.policy.cel.values import (
    DataOrigin,
    EvaluationError,
    Gap,
    Unknown,
    View,
    concrete,
    elements,
    lift,
)

__all__ = [
    "DataOrigin",
    "EvaluationError",
    "Expression",
    "Gap",
    "Unknown",
    "View",
    "concrete",
    "elements",
    "lift",
]
