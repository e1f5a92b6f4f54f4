"""Sources of evidence that are no tools.

Each module has `answer(question, policy)`, which may block and returns JSON, and `timeout(policy)`.
"""
