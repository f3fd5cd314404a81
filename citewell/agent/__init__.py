"""The runs that answer and act: the answer workflow, the tool loop, planned tasks, and their tools."""
