"""What admins learn from answers: feedback, evaluation cases, conflicts and gaps."""
