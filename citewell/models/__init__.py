"""The embedder, the reranker and the keyword analyzer, and the runtimes they run on."""
