"""From a file's bytes to passages: decoding, formats, masks, chunking and words."""
