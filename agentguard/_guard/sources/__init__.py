"""Sources of evidence that are no tools.

Each module has `timeout(policy)`, in seconds, and `async answer(question, journal, runner)`, which returns
JSON. It waits only through the runner, so that it serves synchronous callers too.
"""
