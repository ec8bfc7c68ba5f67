"""Metrics as rewards for reinforcement learning, and the self-critical loss."""
