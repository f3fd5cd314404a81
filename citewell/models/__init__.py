"""The embedder, the reranker, the checking and chat models and the keyword analyzer, and the runtimes they run on."""
