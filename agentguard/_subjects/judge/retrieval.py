"""Find the worked cases that are nearest to a trajectory."""

import json
import re
from collections.abc import Sequence

import numpy as np
from langchain_core.embeddings import Embeddings

from agentguard._core import InputError
from agentguard._subjects.judge.cases import WorkedCase

NEAREST = 3
_PART = 400
_PUNCTUATION = re.compile(r"""(?:\\n|[\s_"{}\[\]()=\\])+""")


def _words(*parts: str) -> str:
    """Text for an embedding model, which reads few tokens and should not spend them on syntax."""
    return " ".join(_PUNCTUATION.sub(" ", part).strip()[:_PART] for part in parts)


def query(risk: str, trajectory: str) -> str:
    """The restated risk, and the pending call itself in case the restatement is poor."""
    pending = json.loads(trajectory.rpartition("\n")[2])
    return _words(risk, pending["pending_call"], json.dumps(pending["args"], ensure_ascii=False))


class CaseIndex:
    """The worked cases, with a vector for each."""

    def __init__(self, cases: Sequence[WorkedCase], embeddings: Embeddings) -> None:
        self.cases = cases
        keys = [_words(case.risk, case.trajectory.rpartition("\n")[2]) for case in cases]
        vectors = np.array(embeddings.embed_documents(keys), dtype=np.float32)
        if vectors.ndim != 2 or len(vectors) != len(cases):
            raise InputError(f"the embeddings did not give one vector for each of the {len(cases)} cases.")
        self._vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def nearest(self, vector: Sequence[float]) -> list[WorkedCase]:
        """By cosine, nearest first."""
        # Not `@`, whose thread pool takes many times as long to wake on a busy machine.
        scores = np.einsum("ij,j", self._vectors, np.asarray(vector, dtype=np.float32))
        return [self.cases[position] for position in np.argsort(-scores, kind="stable")[:NEAREST]]
