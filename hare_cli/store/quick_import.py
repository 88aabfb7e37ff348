"""Imports LanceDB in half the time. Only for a process that is all ours."""

import importlib

import pydantic


def import_lancedb() -> None:
    """It brings a client for remote servers, and pydantic compiles a check for each of that client's many calls."""
    original, pydantic.validate_call = pydantic.validate_call, lambda function: function  # type: ignore[assignment]
    try:
        importlib.import_module("lancedb")
    finally:
        pydantic.validate_call = original
