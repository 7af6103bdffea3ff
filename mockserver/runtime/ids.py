"""Seeded UUIDs."""

from hashlib import blake2b

_SIZE = 1 << 122  # a version 4 UUID has 122 free bits
_STEP = 0x278DDE6E5FD29F057CE73018173B721  # odd, so the walk meets every value once; near _SIZE / golden ratio
_STEP_BACK = pow(_STEP, -1, _SIZE)


class Ids:
    """An endless run of distinct UUIDs. Its whole state is the seed and a count."""

    def __init__(self, seed: int | str, issued: int = 0) -> None:
        self.seed = seed
        self.issued = issued
        self._start = int.from_bytes(blake2b(str(seed).encode(), digest_size=16).digest())

    def next(self) -> str:
        self.issued += 1
        bits = (self._start + self.issued * _STEP) & (_SIZE - 1)
        digits = (bits >> 2).to_bytes(15).hex()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-{'89ab'[bits & 3]}{digits[15:18]}-{digits[18:]}"

    def has_issued(self, uuid: str) -> bool:
        digits = uuid.replace("-", "")
        bits = int(digits[:12] + digits[13:16] + digits[17:], 16) << 2 | int(digits[16], 16) & 3
        return 0 < (bits - self._start) * _STEP_BACK % _SIZE <= self.issued
