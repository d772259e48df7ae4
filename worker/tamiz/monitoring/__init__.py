"""What a running worker tells its operator: logs, metrics and health."""
