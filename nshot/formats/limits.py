"""How much data one file may hold."""

from dataclasses import dataclass

from nshot.errors import NshotError


@dataclass(frozen=True)
class Limits:
    size: int = 50 * 2**20
    """Of the file in bytes, and of its texts in characters."""
    rows: int = 100_000
    classes: int = 500
    columns: int = 5_000
    label: int = 1_000
    """Characters in one label."""
    text: int = 50_000
    """Characters in one text. A longer one is cut. An Excel cell holds 32,767."""

    @property
    def unpacked(self) -> int:
        """Bytes of a compressed file's content."""
        return 10 * self.size

    @property
    def cells(self) -> int:
        return 100 * self.rows

    def check_size(self, name: str, size: int) -> None:
        if size > self.size:
            raise NshotError(
                f"{name} is larger than the limit of {self.size / 2**20:g} MB. Split it, or take a sample."
            )

    def too_much(self, name: str) -> NshotError:
        return NshotError(
            f"{name} holds more than the limit of {self.rows:,} rows, {self.cells:,} cells and empty lines, or "
            f"{self.size:,} characters of text. Split it, or take a sample."
        )


LOCAL = Limits()
PUBLIC = Limits(size=2**20, rows=3_000, classes=100)
"""Streamlit would put a larger upload on the disk, and more rows would take too long on a shared machine."""
HUB = Limits(size=2**32, rows=10_000_000)
