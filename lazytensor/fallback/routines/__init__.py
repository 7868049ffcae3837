"""NumPy versions of `lowering.routines`. What a module exports joins `xp`.

A routine never writes to its arguments: they may be views of device buffers.
"""
