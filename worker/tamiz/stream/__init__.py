"""Kafka: the only importer of Faust and kafka-python."""
