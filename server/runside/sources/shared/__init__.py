"""The readers and conversions that sources share."""
