"""What both front ends need, written once."""
