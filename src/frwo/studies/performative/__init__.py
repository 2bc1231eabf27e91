"""Where retraining ends up once people respond to a model, and which group pays for it."""
