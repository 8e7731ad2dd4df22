"""The icon classifier: a crop to concept probabilities and an embedding."""
