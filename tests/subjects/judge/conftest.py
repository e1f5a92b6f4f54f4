import json
import zlib

import pytest
from langchain_core.embeddings import Embeddings

from agentguard import Judge
from agentguard.testing import ScriptedModel


class Words(Embeddings):
    """A bag of words, for tests of the plumbing."""

    def embed_query(self, text):
        vector = [0.0] * 64
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % 64] += 1
        return vector

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


@pytest.fixture
def words():
    return Words()


@pytest.fixture
def judging(words):
    """A judge whose model gives one reply to every prompt, and that model."""

    def judging(reply, **options):
        if reply in ("safe", "unsafe"):
            reply = json.dumps({"verdict": reply, "reason": f"It looks {reply}."})
        model = ScriptedModel(iter(lambda: reply, None))
        return Judge(model, **{"embeddings": words} | options), model

    return judging
