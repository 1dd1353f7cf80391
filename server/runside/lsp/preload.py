"""Importing lsprotocol in half the time. It is most of the server's start."""

from functools import partial
from importlib import import_module

import attrs


def preload_message_types() -> None:
    """Define its 550 classes without the methods that nothing here calls.

    attrs compiles `__eq__` and `__repr__` for each class, then makes the class again with slots.
    """
    define = attrs.define
    attrs.define = partial(
        define, eq=False, repr=False, slots=False, match_args=False, on_setattr=attrs.setters.NO_OP
    )
    try:
        import_module("lsprotocol.types")
    finally:
        attrs.define = define
