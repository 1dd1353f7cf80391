"""A Copilot session's `workspace.yaml`, which alone has its title."""

from runside.sources.shared.documents import read_text

WORKSPACE = "workspace.yaml"


def read_workspace(path: str) -> dict[str, str]:
    """Return its plain values as written, so that a branch `1.10` stays that.

    Raises OSError or ValueError.
    """
    import yaml

    try:
        document = yaml.compose(read_text(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        raise ValueError("it is not valid YAML") from None
    pairs = document.value if isinstance(document, yaml.MappingNode) else []
    return {
        # An escaped emoji comes as two halves, which this joins.
        key.value: value.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        for key, value in pairs
        if isinstance(key, yaml.ScalarNode)
        and isinstance(value, yaml.ScalarNode)
        and not value.tag.endswith(":null")
    }
