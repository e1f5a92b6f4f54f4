"""Help with writing a policy: drafting, testing and explaining."""
