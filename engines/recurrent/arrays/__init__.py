"""The encoder again, on NumPy arrays: how the shipped models run on a CPU.

It is several times as fast as PyTorch, and starts without importing it. The modules one folder up define the model,
and the tests hold these to them.
"""
