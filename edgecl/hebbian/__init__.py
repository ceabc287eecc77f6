"""The SoftHebb rule, kernel plasticity and 8-bit kernel statistics."""
