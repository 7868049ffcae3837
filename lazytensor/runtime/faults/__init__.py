"""When a graph cannot run, or is interrupted: saying why, and keeping the weights."""
