"""Changes that answer a finding. Each is planned, shown, applied whole, watched, and can be undone."""
