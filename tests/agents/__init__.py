"""Real agents, driven by a scripted model on the loopback interface."""
