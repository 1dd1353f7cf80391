"""Hiding secrets in text that may be seen over a shoulder or sent on."""

import json
import re
from functools import lru_cache

MASK = "[secret]"

# A word starts also after an escape of JSON or of a URL.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))"
_TOKEN = re.compile(
    rf"""
    (?=[AeGghnprsSwxy]){_WORD_START}(?:
        sk-(?=[a-z-]{{0,60}}[A-Z0-9_]|ant-|proj-|[a-z]{{20}})[\w-]{{20,}}   # OpenAI, Anthropic
      | (?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{{16,}}                    # Stripe
      | gh[pousr]_[A-Za-z0-9]{{20,}} | github_pat_\w{{20,}}                 # GitHub
      | glpat-[\w-]{{20,}}                                                  # GitLab
      | (?:xox[abeprs]|xapp-\d)-[A-Za-z0-9-]{{10,}}                         # Slack
      | hooks\.slack\.com/services/[\w/]{{20,}}
      | A[KS]IA[A-Z0-9]{{16}}                                               # AWS
      | AIza[\w-]{{30,}} | (?:ya29\.|GOCSPX-)[\w-]{{20,}}                   # Google
      | SG\.[\w-]{{22}}\.[\w-]{{43}}                                        # SendGrid
      | (?:hf|npm|gsk)_[A-Za-z0-9]{{30,}} | (?:pypi-AgE|xai-)[\w-]{{40,}}
      | eyJ[\w-]{{8,512}}+\.eyJ[\w-]{{8,}}+(?:\.[\w-]*)?                    # JSON Web Token
    )
    """,
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?: (?:(?!-----[BE]).)*+ -----END[A-Z ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
      | (?:.{0,100}?[A-Za-z0-9+/=]{20,}+)++ (?:\s[A-Za-z0-9+/=]+\Z)?        # It was cut short.
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_URL_PASSWORD = re.compile(
    r"""(://[^\s/:"'<>]{0,256}+:)(?![$%]?\{|\$[A-Z_]+@)[^\s/"<>]{1,256}(?=@)"""
)

_LABEL = (
    r"(?:(?:api|access|private|account)[_-]?key|secret(?:[_-]?key(?:_base)?)?|token"
    r"|pass(?:wd|word|phrase)|(?-i:(?<=_)PASS))"
)
_LABEL_CUES = ("key", "secret", "token", "pass", "bearer ", "basic ")
_LABELLED = re.compile(
    rf"""
    (?=[abpst])
    (?P<label> {_LABEL}(?:\\?["'])?[ \t]{{0,3}}[:=][ \t]{{0,3}}
             | (?<=--){_LABEL}[ ](?!-)
             | bearer[ ] | authorization[\\"']{{0,2}}:[ ]?[\\"']{{0,2}}(?:basic|token)[ ] )
    (?: (?P<quote>["'])(?P<quoted>[^\s"'\\]{{6,}}+)
      | (?P<escaped>\\["'])?(?P<bare>[^\s"'`\\,;&()\[\]{{}}<>]{{6,}}+)(?P<call>[(\[])? )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_FIELD = re.compile(rf'{_LABEL}"\Z', re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"""\$(?:[{(]|[A-Za-z_]+\Z) | [<{=] | %[(\w]+[)%] | \*+\Z | \[secret\]     # to be filled in
      | (?:~|\.\.?|/[a-z]+)/ | [A-Z]+(?:_[A-Z]+)+\Z                            # a path, a variable
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"[A-Za-z_]+[.:?!]?|(?:[A-Za-z_]\w{0,30}(?:\??\.|::|->))+[A-Za-z_]+[:!]?")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_JSON_PIECE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[^"]+')


def mask(text: str) -> str:
    """Replace API keys, tokens, private keys and passwords with a marker.

    Mask first and cut afterwards: half a key is no longer recognised.
    """
    # Colour codes can split a secret, as grep's do. Text that holds none keeps its colours.
    plain = _COLOUR.sub("", text) if "\x1b" in text else text
    masked = _mask_plain(plain)
    return text if masked == plain else masked


def _mask_plain(text: str) -> str:
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    text = _TOKEN.sub(MASK, text)
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    lower = text.lower()
    if any(cue in lower for cue in _LABEL_CUES):
        text = _LABELLED.sub(_mask_labelled, text)
    return text


def _mask_labelled(found: re.Match[str]) -> str:
    label, quote = found["label"], found["quote"] or found["escaped"] or ""
    value = found["quoted"] or found["bare"]
    if quote:
        is_code = False
    elif label.isupper() and label.endswith("="):
        is_code = bool(found["call"])  # `PASSWORD=opensesame` is an environment's.
    else:
        is_code = bool(found["call"] or _NAME.fullmatch(value))  # As in `token = self.next_token`.
    return found[0] if is_code or _PLACEHOLDER.match(value) else label + quote + MASK


def mask_json(text: str) -> str:
    """Mask within the strings of JSON text, which may be damaged. All else stays byte for byte."""
    pieces = _JSON_PIECE.findall(text)
    for at, piece in enumerate(pieces):
        if len(piece) >= len('"secret"'):
            is_value = at >= 2 and pieces[at - 1].strip() == ":"
            secret = is_value and bool(_SECRET_FIELD.search(pieces[at - 2][-20:]))
            pieces[at] = (_mask_short_piece if len(piece) < 200 else _mask_piece)(piece, secret)
    return "".join(pieces)


def _mask_piece(piece: str, secret: bool) -> str:
    if not piece.startswith('"'):
        return mask(piece)
    try:
        value = json.loads(piece, strict=False)
    except ValueError:
        return mask(piece)
    masked = MASK if secret and " " not in value and not _PLACEHOLDER.match(value) else mask(value)
    # In ASCII, so that half an emoji is written as the escape that it was.
    return piece if masked == value else json.dumps(masked)


# Most short strings are names and IDs that every record repeats.
_mask_short_piece = lru_cache(maxsize=1024)(_mask_piece)
