"""What the host knows of integers that it has not read: labels, token ids, masks and positions.

It may have their values, or an interval that holds them. So most checks of data are settled at the
call without the device, and reading a mask is no barrier. The graph keeps its own nodes for them.
"""
