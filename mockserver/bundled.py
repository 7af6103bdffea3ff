"""Where the contracts and fixtures that ship with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside the package; a checkout, beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

CONTRACTS = _ROOT / "contracts"
FIXTURES = _ROOT / "fixtures"
