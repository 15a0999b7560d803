"""Say what is wrong with a line of text that is no row."""

from skemb.exceptions import VectorFileError
from skemb.vectors._files.decimals import FLOAT32_MAX
from skemb.vectors._files.layouts import Layout


def bad_line_error(line: bytes, number: int, layout: Layout) -> VectorFileError:
    could_be_row = layout.n_promised is not None and len(line.split(None, 2)) == 2
    return VectorFileError(
        f"Line {number:,} {_problem(line, layout)}: {line[:60].decode(errors='replace')!r}. "
        "Correct that line, or download the file again."
        + " If the file has no header, pass format='glove'."
        * could_be_row
    )


def _problem(line: bytes, layout: Layout) -> str:
    dialect, width = layout.dialect, layout.width
    if b"\r" in line.strip():
        return "holds rows that end in CR alone, where LF or CRLF belongs"
    word, *cells = dialect.cells(line) or [b""]
    if dialect.separator and (split := dialect.split_word(line)):
        word, cells = split[0], dialect.cells(split[1])
    if dialect.separator and word.startswith(b'"') and len(cells) != width:
        return "has a quote that is not closed, or a line break inside a word"
    numbers = [float(cell.replace(b",", b".")) for cell in cells if dialect.is_number(cell)]
    odd = [cell for cell in cells if not dialect.is_number(cell)]
    if len(cells) > width and len(numbers) >= width + min(width, 3) - 1 and odd:
        return "holds two rows, which have lost the line break between them"
    if odd and (len(cells) >= width or dialect.is_numeric(odd[-1])):
        value = f"{odd[-1].decode(errors='replace')!r:.40}" if odd[-1] else "an empty cell"
        return f"holds {value} where a finite number such as -0.25 belongs"
    if max(map(abs, numbers), default=0) > FLOAT32_MAX:
        return "holds a number too large for float32"
    source = "other rows have" if layout.n_promised is None else "header gives"
    if dialect.is_number(word) and len(cells) == width - 1:
        return f"has the {width:,} numbers that the {source}, but no word before them"
    return f"has {len(numbers):,} numbers after its word, but the {source} {width:,}"
