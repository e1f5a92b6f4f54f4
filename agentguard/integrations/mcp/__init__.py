"""The proxy behind `agentguard mcp`. It needs the `mcp` extra."""
