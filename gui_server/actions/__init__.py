"""The one definition of each action."""
