"""Child processes under limits, for parsers, queries and compaction."""
