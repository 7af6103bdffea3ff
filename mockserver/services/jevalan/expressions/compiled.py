"""An expression that has parsed, with what can be known about it before it runs."""

import sys
from functools import cache, cached_property, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

from mockserver.services.jevalan.errors import Invalid, LimitExceeded
from mockserver.services.jevalan.expressions.cost import MACROS, Bound, Group, Measured, tokenize

if TYPE_CHECKING:
    from cel.cel import Program

# The engine recurses on the length of an expression, and overflows the stack at some thousands of terms.
MAX_LENGTH = 2000
MAX_MESSAGE_LENGTH = 8000
VARIABLES = ("input", "answers", "signals", "response")
# These give the same result for `3` as for `3u`, as long as no map has a number for a key.
_BLIND_TO_SIGNEDNESS = frozenset(
    {"!_", "_&&_", "_||_", "_?_:_", "_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_", "_[_]", "@in", "@not_strictly_false"}
    | {"contains", "double", "endsWith", "matches", "size", "startsWith", "string"}
)


@cache
def cel() -> ModuleType:
    """Loads the CEL extension module without its package, whose `__init__` imports a command line (150 ms)."""
    if loaded := sys.modules.get("cel.cel"):
        return loaded
    package = find_spec("cel")
    spec = package and PathFinder.find_spec("cel.cel", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("mockserver needs the package common-expression-language")
    # It panics if initialised twice, so it goes under its own name, where a later `import cel` finds it.
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Expression:
    def __init__(self, source: str, program: "Program") -> None:
        self.source = source
        self.program = program
        self.variables = tuple(name for name in program.variables() if name in VARIABLES)
        self._tokens = tokens = tokenize(source)
        self.minds_signedness = "{" in tokens or not _BLIND_TO_SIGNEDNESS.issuperset(program.functions())
        # Without a loop or a pattern, it copies its variables at most this many times.
        self.copies: int | None = None
        if MACROS.isdisjoint(tokens) and "matches" not in tokens:
            self.copies = len(tokens) * (1 + tokens.count("+"))

    @property
    def input_fields(self) -> set[str] | None:
        """The fields of `input` that the expression reads, or None if it uses `input` in any other way."""
        tokens = [*self._tokens, "", "", ""]
        uses = [tokens[index + 1 : index + 4] for index, token in enumerate(tokens) if token == "input"]
        if all(dot == "." and following != "(" for dot, _, following in uses):
            return {field for _, field, _ in uses}
        return None

    @cached_property
    def input_keys(self) -> set[str]:
        """The keys that it reads by name anywhere in the input, also through a macro's variable."""
        keys, root = set(), ""
        for before, token, after in zip(["", *self._tokens], self._tokens, [*self._tokens[1:], ""], strict=False):
            is_key = (before == "." and after != "(") or (before == "[" and after == "]" and token[-1] in "'\"")
            if not is_key and before != "." and token.isidentifier():
                root = token
            elif is_key and root not in ("answers", "signals"):
                keys.add(token.strip("'\""))
        return keys if "input" in self.variables else set()

    @cached_property
    def tree(self) -> Group:
        return Group("(", iter(self._tokens))

    @cached_property
    def literals(self) -> dict[str, Bound]:
        bounds: dict[str, Bound] = {}
        for token in self._tokens:
            if token.endswith(("'", '"')):
                value = cel().evaluate(token)
                bounds[token] = Measured([value.decode("latin-1") if isinstance(value, bytes) else value])
        return bounds

    @cached_property
    def unwrapping(self) -> "Program":
        """The expression as a program that takes its variables inside optionals, and gives its result inside one."""
        source = self.source + "\n"  # it may end in a comment
        for name in self.variables:
            source = f"[{name}.value()].map({name}, {source})[0]"
        try:
            program: Program = cel().compile(f"optional.of({source})")
        except ValueError:
            raise LimitExceeded("the expression is nested too deeply") from None
        return program


def parse_expression(source: str, context: str) -> Expression:
    """Parses an expression, or raises `Invalid` with `context` before the parser's message."""
    try:
        return _parse(source)
    except (ValueError, LimitExceeded) as error:
        message = str(error).removeprefix(f"Failed to parse expression '{source}': ")
        raise Invalid(context + message[:MAX_MESSAGE_LENGTH]) from None


@lru_cache(maxsize=512)
def _parse(source: str) -> Expression:
    if len(source) > MAX_LENGTH:
        raise LimitExceeded(f"an expression may have {MAX_LENGTH} characters, and this one has {len(source)}")
    return Expression(source, cel().compile(source))
