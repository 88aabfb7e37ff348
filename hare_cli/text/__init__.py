"""From a file's bytes to passages: decoding, formats, masks, cutting and words."""
