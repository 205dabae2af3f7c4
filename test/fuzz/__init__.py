"""The differential fuzzer behind scripts/fuzz."""
