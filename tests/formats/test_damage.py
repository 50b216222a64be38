"""Damaged bytes of any format give examples or a plain message, and never a traceback."""

import io
import random
import zipfile
from contextlib import suppress

import pytest

from nshot.errors import NshotError
from nshot.formats.limits import PUBLIC
from nshot.formats.output import FORMATS, ExtendedTable
from tests.formats.samples import TICKETS, reading, table, workbook
from tests.formats.test_exports import EXPORTS, FRAME, WORD_FILES

FILES = {
    "f.csv": table("Export\ntext;label", '"{text}";{label}'),
    "f.tsv": table("", "{n}\t{text}\t{label}"),
    "f.txt": table("", "{text}"),
    "f.conllu": "# text = a b\n1\ta\t_\tX\t_\t_\t2\tdep\t_\t_\n2\tb\t_\tX\t_\t_\t0\troot\t_\t_\n",
    "f.parquet": FRAME.to_parquet(),
    "f.xlsx": workbook(About=[["Made today"]], Rows=[["text", "label"], *TICKETS]),
    **EXPORTS,
    **WORD_FILES,
}
MARKS = [b'"', b"\n", b"\t", b",", b" ", b"[", b"{", b"#", b"\0", b"\xff", b"-", b"9", b"null", b"\n\n"]


def damaged(content, generator):
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(content) + 1)
        end = start + generator.choice([0, 1, 1, 8, 60, len(content)])
        content = content[:start] + generator.choice([b"", generator.randbytes(1), *MARKS]) + content[end:]
    return content


def with_a_damaged_part(content, generator):
    """Damage to the archive's own bytes mostly stops at its checksums."""
    original, changed = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    victim = generator.choice(original.namelist())
    with zipfile.ZipFile(changed, "w") as archive:
        for name in original.namelist():
            archive.writestr(name, damaged(original.read(name), generator) if name == victim else original.read(name))
    return changed.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_damaged_bytes_give_examples_or_a_plain_message(name):
    content = FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    like, outcomes = reading(table("text,label")).layout, set()
    for seed in range(60):
        generator = random.Random(seed)
        damage = with_a_damaged_part if name.endswith(".xlsx") and seed % 2 else damaged
        encoding = None if name.endswith((".xlsx", ".parquet")) or seed < 5 else "latin-1"  # detection is slow
        with suppress(NshotError):
            read = reading(damage(content, generator), name, PUBLIC, like if seed % 3 == 0 else None, encoding=encoding)
            assert read.account()
            assert read.preview(3, 20)
            outcomes.add(len(read.examples))
            if read.kind == "classification":
                predicted = ExtendedTable(
                    read.table, read.layout, ["prediction", "probability"], dict.fromkeys(read.rows, ("x", 0.5))
                )
                assert predicted.encoded(generator.choice(FORMATS))
    assert outcomes or name == "f.parquet", "no damaged copy got past the first check, so little was tested"
