"""Whether the user would expect a call, as a model sees it."""
