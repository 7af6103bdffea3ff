"""Placeholders such as `{evoai.url}`, in the values of `mockserver_env` and of `mockserver run --env`."""

import re
from collections.abc import Callable, Collection

from mockserver.errors import MockServerError, did_you_mean

# Other braces are left alone, so that a value may be JSON.
_PLACEHOLDER = re.compile(r"\{(?P<escaped>\{[\w.-]+\})\}|\{\s*(?P<name>\w[^{}\"']*?)\s*(?P<end>\}|(?=[{\"'])|$)")


def fill(
    setting: str, variable: str, template: str, known: Collection[str], value_of: Callable[[str], str | None]
) -> str:
    """Gives a variable's value. `setting` is where the user wrote the template."""

    def replacement(match: re.Match[str]) -> str:
        if match["escaped"]:
            return match["escaped"]
        name = match["name"]
        if not match["end"]:
            raise MockServerError(f'{setting}: in {variable}, "{{{name}" has no closing brace')
        if name not in known:
            hint = did_you_mean(name, known)
            raise MockServerError(f'{setting}: {variable} has the unknown placeholder "{name}"{hint}')
        return value_of(name) or ""

    return _PLACEHOLDER.sub(replacement, template)
