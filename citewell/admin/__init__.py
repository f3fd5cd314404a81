"""What a company answers for: the audit log, usage, retention, and people who leave."""
