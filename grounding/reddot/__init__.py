"""The red-dot lab: measures how accurately models and networks output coordinates."""
