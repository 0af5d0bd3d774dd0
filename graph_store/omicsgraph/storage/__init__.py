"""The zarr format, and writing to it safely, tile by tile."""
