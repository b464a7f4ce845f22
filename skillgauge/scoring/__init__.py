"""From a session to scored uses, with no model call."""
