"""All that answers and acts: the fixed workflow, the tool loop, tasks, and what they use."""
