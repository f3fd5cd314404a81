"""One module for each kind of source. Each imports its client only when it is used, since that may be an extra."""
