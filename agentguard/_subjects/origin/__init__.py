"""Who asked for a call, and where its values came from: `origin.`."""
