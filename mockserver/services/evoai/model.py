"""EvoAI's records. They are immutable, so sandboxes can share them; times are Unix seconds.

Fixtures and snapshots hold each field under its name here, unless `fixtures/` says otherwise.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

if TYPE_CHECKING:  # the handle takes `Plan` from here, and must be light to import
    from mockserver.documents.schema import Schema

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 15 * MEGABYTE
CHARACTERS_PER_SLICE = 200_000  # so much text is indexed in one time slice, before other sandboxes are answered
MAX_POSITION = 2**53 - 1  # of a chunk: the largest whole number that every reader of JSON keeps


def _weight(characters: int) -> int:
    # Text is held as a string and again as encoded JSON, and Cyrillic takes two bytes in each.
    return 800 + 4 * characters


def effort_of(text: str) -> int:
    """What it takes to index a chunk, in characters."""
    return 200 + len(text)


def count_words(text: str) -> int:
    """Counts words, which also serve as the fake's tokens."""
    return len(text.split())


def extension_of(file_name: str) -> str:
    _, dot, extension = file_name.rpartition(".")
    return extension.lower() if dot else ""


class Key(NamedTuple):
    id: str  # the key itself
    order: int
    workspace_id: str
    agent_id: str | None  # None for a knowledge key

    @property
    def weight(self) -> int:
        return _weight(len(self.id))


class Indexing(NamedTuple):
    seconds: float = 0
    error: str | None = None


class Rate(TypedDict):
    limit: int
    per_seconds: int


class Plan(TypedDict, total=False):
    concurrent_chats: int
    chat_runs: Rate
    knowledge_writes: Rate
    credits: Rate
    documents: int
    storage_bytes: int


class Workspace(NamedTuple):
    id: str
    order: int
    name: str
    plan: Plan
    indexing: Indexing

    @property
    def weight(self) -> int:
        return _weight(len(self.name))


class Variable(NamedTuple):
    variable: str
    label: str
    type: str = "text"
    required: bool = False
    options: Sequence[str] = ()


class FileUpload(NamedTuple):
    enabled: bool = True
    allowed_extensions: Sequence[str] = (
        *("txt", "md", "html", "csv", "pdf", "docx", "xlsx"),
        *("png", "jpg", "jpeg", "gif", "webp"),
    )
    max_files: int = 10
    max_size_mb: int = 15


class Source(NamedTuple):
    knowledge_base_id: str
    document_id: str
    document_name: str
    chunk_id: str
    content: str
    score: float
    knowledge_base_name: str = ""


class ReplyRule(NamedTuple):
    answer: str
    contains: str = ""
    seconds: float | None = None
    times: int | None = None  # the uses that it has left
    sources: tuple[Source, ...] = ()
    order: int = 0  # set for one that a test scripted

    @property
    def characters(self) -> int:
        return len(self.answer) + len(self.contains) + sum(len(source.content) for source in self.sources)


class Agent(NamedTuple):
    id: str
    order: int
    workspace_id: str
    name: str
    inputs: tuple[Variable, ...]
    inputs_schema: "Schema"
    file_upload: FileUpload
    base_ids: tuple[str, ...] | None  # None for all of the workspace's
    replies: tuple[ReplyRule, ...] = ()
    suggested_questions: Sequence[str] = ()
    api_enabled: bool = True
    description: str = ""
    opening_statement: str = ""
    credits_per_message: int = 1
    reply_seconds: float = 0

    @property
    def weight(self) -> int:
        return _weight(len(self.description) + sum(rule.characters for rule in self.replies))


class File(NamedTuple):
    id: str
    order: int
    user: str
    name: str
    size: int
    created_at: float
    content: bytes | None = None  # None if fixtures did not give it

    @property
    def weight(self) -> int:
        return _weight(len(self.name)) + len(self.content or b"")


class Conversation(NamedTuple):
    id: str
    order: int
    user: str
    name: str
    created_at: float
    updated_at: float
    inputs: Mapping[str, object] = {}

    @property
    def weight(self) -> int:
        return _weight(len(self.name) + len(str(self.inputs)))


class Feedback(NamedTuple):
    id: str
    order: int
    message_id: str
    conversation_id: str
    user: str
    rating: str
    created_at: float
    updated_at: float
    content: str = ""

    @property
    def weight(self) -> int:
        return _weight(len(self.content))


class Message(NamedTuple):
    id: str
    order: int
    conversation_id: str
    user: str
    query: str
    answer: str
    inputs: Mapping[str, object]
    files: tuple[File, ...]
    sources: tuple[Source, ...]
    created_at: float
    status: str = "completed"
    feedback: Feedback | None = None

    @property
    def weight(self) -> int:
        return _weight(len(self.query) + len(self.answer)) // 2  # it stands in two tables


class Tag(NamedTuple):
    id: str
    order: int
    name: str

    @property
    def weight(self) -> int:
        return _weight(len(self.name))


# The records that a workspace simply lists, by their key in fixtures. Loading, export and exploring go by their fields.
LISTED: Mapping[str, type[Any]] = {"tags": Tag}


class Retrieval(NamedTuple):
    top_k: int = 3
    score_threshold: float = 0.0


class KnowledgeBase(NamedTuple):
    id: str
    order: int
    workspace_id: str
    name: str
    created_at: float
    updated_at: float
    description: str = ""
    retrieval: Retrieval = Retrieval()
    api_enabled: bool = True
    tags: tuple[Tag, ...] = ()
    document_count: int = 0
    word_count: int = 0

    @property
    def weight(self) -> int:
        return _weight(len(self.name) + len(self.description))


class Chunking(NamedTuple):
    separator: str = "\n\n"
    max_tokens: int = 500
    overlap: int = 0


class Job(NamedTuple):
    """Indexing that has yet to finish."""

    text: str
    ends_at: float
    error: str | None


class Document(NamedTuple):
    id: str
    order: int
    workspace_id: str
    base_id: str
    name: str
    source: str
    size: int
    chunking: Chunking
    created_at: float
    updated_at: float
    enabled: bool = True
    indexing_status: str = "completed"
    error: str | None = None
    job: Job | None = None
    word_count: int = 0
    chunk_count: int = 0
    text: str | None = None  # as it was sent, if it came as text
    content: bytes | None = None  # as it was uploaded, if it came as a file

    @property
    def weight(self) -> int:
        text = self.job.text if self.job else self.text or ""  # a job shares the text that was sent
        return _weight(len(self.name) + len(self.chunking.separator) + len(text)) + len(self.content or b"")


class Chunk(NamedTuple):
    id: str
    order: int  # its position, which stays as it is when other chunks go
    document_id: str
    content: str
    keywords: tuple[str, ...]
    enabled: bool
    created_at: float
    updated_at: float
    word_count: int
    searchable: str

    @property
    def weight(self) -> int:
        return _weight(len(self.content) + len(self.searchable))


def make_chunk(
    chunk_id: str,
    position: int,
    document_id: str,
    content: str,
    created_at: float,
    updated_at: float,
    keywords: Iterable[str] = (),
    enabled: bool = True,
) -> Chunk:
    keywords = tuple(keywords)
    derived = count_words(content), " ".join((content, *keywords)).lower()
    return Chunk(chunk_id, position, document_id, content, keywords, enabled, created_at, updated_at, *derived)
