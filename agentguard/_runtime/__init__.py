"""The loop around a call, conversations, approvals, and the audit log with its stores."""
