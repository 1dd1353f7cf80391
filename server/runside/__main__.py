"""The `runside` program."""

import sys


def main() -> None:
    # An editor waits for the server, so that path skips the command line's imports.
    if sys.argv[1:] == ["serve"]:
        from runside.lsp import serve

        serve()
    else:
        from runside.cli import cli

        cli(prog_name="runside")


if __name__ == "__main__":
    main()
