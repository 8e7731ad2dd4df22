"""The locators under test: baselines, trained networks and vision-language models."""
