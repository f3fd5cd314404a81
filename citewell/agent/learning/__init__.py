"""What the agent is taught: playbooks, lessons under review, and users' preferences."""
