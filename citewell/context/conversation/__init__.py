"""What a message means in its conversation: follow-ups, earlier turns, and what the user asked to have kept."""
