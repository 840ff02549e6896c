"""From one speaker's speech to a profile."""
