"""The neural ranker, which rescores the linear model's best candidates in context."""
