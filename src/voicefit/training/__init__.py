"""From transcribed speech to a model, one file a stage."""
