"""The W&B mirror of the store. wandb is imported only once there is something to send."""
