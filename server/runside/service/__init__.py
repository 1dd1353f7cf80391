"""The operations of the protocol as plain typed calls: the one door for both front ends."""

from runside.service.service import Service

__all__ = ["Service"]
