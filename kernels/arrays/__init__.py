"""An encoder's steps, compiled for NumPy arrays on the CPU. They need no PyTorch, and each runs on one thread.

Arrays are contiguous float32 unless said otherwise, and no index is checked.
"""
