"""Running a model: devices, batches, windows and the cascade."""
