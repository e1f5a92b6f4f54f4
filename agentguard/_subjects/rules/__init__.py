"""The policy's own rules and limits: `rule.` and the `evidence.` findings on a rule's facts."""
