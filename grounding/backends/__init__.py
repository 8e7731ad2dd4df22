"""Alternative parsers and locators that return the same `Screen` type."""
