"""The native recorder: the device's hot path in C++, which is built on the user's machine."""
