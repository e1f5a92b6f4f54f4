"""The audit log, and the store that workers share for records, approvals and limits."""
