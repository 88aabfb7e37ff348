"""A transformer encoder with some attention layers swapped for bidirectional RWKV-7."""
