"""Turns percent-encoding and JSON's escapes back into the letters that a person would type."""

import json
import re
from urllib.parse import unquote

# An escaped backslash is matched so that a "u" after it is left alone.
_ESCAPES = re.compile(r"\\(?:\\|/|u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*)")


def decoded(text: str) -> str:
    return unquote(_ESCAPES.sub(_unescaped, text))


def _unescaped(escapes: re.Match[str]) -> str:
    letters: str = json.loads(f'"{escapes[0]}"')
    return letters.encode(errors="replace").decode()  # half of a surrogate pair is no letter
