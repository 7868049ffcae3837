"""`torch.compile` on the device. It imports Dynamo, so only the first such call imports it."""
