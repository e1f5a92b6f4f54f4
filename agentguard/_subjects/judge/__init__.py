"""A model's judgment on a call: `judge.`."""
