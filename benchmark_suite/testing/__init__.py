"""What the pytest plugin does once a run turns out to hold gates."""
