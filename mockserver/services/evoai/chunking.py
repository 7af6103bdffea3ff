"""From a file to its text, and from text to chunks."""

import re
from collections.abc import Iterator

from mockserver.services.evoai.model import Chunking, Document, extension_of

TEXT_FORMATS = ("txt", "md", "html", "csv")
DOCUMENT_FORMATS = (*TEXT_FORMATS, "pdf", "docx", "xlsx")
MAX_CHUNKS = 100_000
MAX_CHUNKED_CHARACTERS = 64 * 1024 * 1024  # an overlap repeats text

_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04")  # a document's name need not be that of its file
_HIDDEN_HTML = r"(?is)<(script|style)\b.*?(?:</\1|\Z)[^<>]*>?|<!--.*?(?:-->|\Z)"
# No attempt reads past the next `<`, so broken markup costs linear time.
_REST_OF_TAG = r"""(?:[^<>=]+|=\s*"[^"<]*"|=\s*'[^'<]*'|=)*+>"""
_BLOCKS = (
    "p|div|h[1-6]|[uod]l|li|d[dt]|table|caption|tr|br|hr|title|section|article|aside|header|footer|main|nav|"
    "blockquote|pre|address|figure|figcaption|details|summary|form|option"
)
_BLOCK_TAG = rf"(?i)</?(?:{_BLOCKS})\b{_REST_OF_TAG}"
_CELL_TAG = rf"(?i)<t[dh]\b{_REST_OF_TAG}"
_TAG = rf"<[a-zA-Z/!?]{_REST_OF_TAG}"


class IndexingFailed(Exception):
    """A document cannot be indexed. The exception's text becomes the document's `error`."""


def text_of_file(name: str, content: bytes) -> str:
    extension = extension_of(name)
    if extension not in TEXT_FORMATS:
        return f"Файл {' '.join(name.split())} ({extension.upper()}, {len(content)} байт)"
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise IndexingFailed("Файл не в кодировке UTF-8") from None
    if extension == "html":
        import html  # few runs need it, or these patterns compiled

        for markup, gap in ((_HIDDEN_HTML, ""), (_BLOCK_TAG, "\n\n"), (_CELL_TAG, " "), (_TAG, "")):
            text = re.sub(markup, gap, text)
        try:
            return html.unescape(text)
        except ValueError:  # a character reference of thousands of digits
            raise IndexingFailed("Не удалось разобрать HTML") from None
    return text


def text_as_sent(document: Document) -> str | None:
    """Gives a document's text as it came. An upload has one only if it is UTF-8 text."""
    if document.content is None or document.text is not None:
        return document.text
    if document.content.startswith(_BINARY_SIGNATURES):
        return None
    try:
        return document.content.decode()
    except UnicodeDecodeError:
        return None


def chunking_of_file(name: str) -> Chunking:
    return Chunking(separator="\n") if extension_of(name) == "csv" else Chunking()


def split(text: str, chunking: Chunking) -> list[str]:
    return list(split_lazily(text, chunking))


def split_lazily(text: str, chunking: Chunking) -> Iterator[str]:
    """Cuts at the separator, and then any piece that is too long into overlapping windows."""
    separator, size, overlap = chunking
    count, room = 0, MAX_CHUNKED_CHARACTERS
    pieces = text.replace("\r\n", "\n").split(separator.replace("\r\n", "\n"))
    for piece in filter(None, map(str.strip, pieces)):
        chunks = [piece] if len(piece) < 2 * size else _windows(piece, size, overlap)
        for chunk in chunks:
            count, room = count + 1, room - len(chunk)
            if count > MAX_CHUNKS or room < 0:
                raise IndexingFailed("Слишком много фрагментов в документе")
            yield chunk


def _windows(piece: str, size: int, overlap: int) -> Iterator[str]:
    """Reads one window at a time, since a piece may have millions of words."""
    window = re.compile(rf"((?:\S++\s*+){{1,{size - overlap}}}+)(?:\S++\s*+){{0,{overlap}}}+")
    start = 0
    while found := window.match(piece, start):
        is_last = found.end() == len(piece)
        yield piece if is_last and start == 0 else " ".join(found[0].split())
        if is_last:
            return
        start = found.end(1)
