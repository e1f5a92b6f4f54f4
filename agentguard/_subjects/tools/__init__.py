"""What a tool does, and which implementation answers to its name: `tool.`."""
