"""The process that keeps the model and the tables warm, and the way to reach it."""
