"""Build the native recorder now, unless that is done, and say which path the device takes."""

import sys

from lazytensor.torch.native import loading

loading.wait()
print(loading.describe())
sys.exit(not loading.Recorder.module)
