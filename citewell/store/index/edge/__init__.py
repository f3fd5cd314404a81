"""The index in this process, on Qdrant Edge.

Edge holds the GIL for the whole of a call, and filters point by point. So the points are kept in several shards that
are only ever added to, a child process optimizes them, and permissions are settled build by build before a search.
"""
