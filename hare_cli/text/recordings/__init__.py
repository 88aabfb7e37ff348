"""Turns sound and video into text.

A worker process decodes a recording and hears it, a *stretch* at a time. The process that asked keeps what was heard.
"""
