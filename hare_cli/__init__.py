"""hsearch: find things in your own files by meaning."""

import os

__version__ = "0.4.0.dev0"

# These libraries report to their makers unless a variable forbids it, and each reads its variable as it is imported.
# Every process of ours runs this file before any other, so this is the one place that is always early enough.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime, which runs OCR
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # huggingface_hub, transformers, and the Xet client that downloads models
