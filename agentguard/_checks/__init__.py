"""Pure checks, one per file, and the decision that combines them."""
