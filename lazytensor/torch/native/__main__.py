"""Build the native recorder now, unless that is done, and say which path the device takes."""

from lazytensor.torch.native import loading

loading.wait()
print(loading.describe())
