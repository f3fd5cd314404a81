"""The keyword analyzer, the embedder, the reranker, the reader and the entailment model, and their runtimes."""
