"""The reader of English. It is given trusted text, and never decides on an attacker's wording.

All the English that the origin checks know about requests is in this folder, behind these names. A reader for
another language would offer the same.
"""

from agentguard._subjects.origin.english.dialogue import proposal_in, question_for, reply_in
from agentguard._subjects.origin.english.requests import read
from agentguard._subjects.origin.english.vocabulary import CODE_LABEL

__all__ = ["CODE_LABEL", "proposal_in", "question_for", "read", "reply_in"]
