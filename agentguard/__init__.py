"""A runtime guard for LLM agents: no effect without evidence."""
