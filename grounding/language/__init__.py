"""Text processing: tokens, word embeddings and icon concepts."""
