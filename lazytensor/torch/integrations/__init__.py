"""What other libraries need in order to use the device. `patches/table.py` applies it."""
