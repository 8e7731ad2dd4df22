"""How `type` operates each kind of control."""
