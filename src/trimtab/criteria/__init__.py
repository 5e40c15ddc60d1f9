"""What a further run is expected to gain, in logs and with gradients."""
