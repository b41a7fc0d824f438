"""A design's result in the plant's words, for the first screen and the first sheet."""
