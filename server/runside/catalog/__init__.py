"""The index: a cache of what the stores hold, shared by every window and the command line.

A scan puts changed units in the queue. Whoever holds a shard's lock reads the queued units into
that shard. Every process follows the shards into a tree of runs in its own memory.
"""
