"""Hiding secrets in text that may be seen over a shoulder or sent on."""

import re

MASK = "[secret]"

_TOKENS = re.compile(
    r"""
    (?<![A-Za-z0-9])(?:
        sk-[A-Za-z0-9_-]{20,}                                 # OpenAI, Anthropic and the like
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}                  # Stripe
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}       # GitHub
      | glpat-[\w-]{20,}                                      # GitLab
      | xox[abeprs]-[A-Za-z0-9-]{10,}                         # Slack
      | A[KS]IA[A-Z0-9]{16}                                   # AWS
      | AIza[\w-]{30,} | ya29\.[\w-]{20,}                     # Google
      | (?:hf|npm|gsk)_[A-Za-z0-9]{30,} | (?:pypi|xai)-[\w-]{40,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*                    # JSON Web Token
    )
    | -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
      (?s:.*?)(?:-----END[A-Z ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----|\Z)
    """,
    re.VERBOSE | re.ASCII,
)
_URL_PASSWORD = re.compile(r"""(://[^\s/:@"'<>]{0,256}:)[^\s/"'<>]{1,256}(?=@)""")
_LABELLED = re.compile(
    r"""
    ( (?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)
        \\?["']?[ \t]{0,3}[:=][ \t]{0,3}(\\?["'])?
      | (?:bearer|authorization:[ ]basic)[ ]
    )
    ([^\s"'`\\,;&()\[\]{}<>$]{8,}+)(?![(\[])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(r"[A-Za-z_.]+")


def mask(text: str) -> str:
    """Replace API keys, tokens, private keys and passwords with a marker.

    Mask first and cut afterwards: half a key is no longer recognised.
    """
    text = _TOKENS.sub(MASK, text)
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    return _LABELLED.sub(_mask_value, text)


def _mask_value(found: re.Match[str]) -> str:
    label, quote, value = found.groups()
    # `token = self.next_token` is code, but `PASSWORD=opensesame` is an environment's.
    is_code = not quote and not label.isupper() and _CODE.fullmatch(value)
    return found[0] if is_code else label + MASK
