"""Why each barrier, compile and fallback happened."""
