"""Natural text, from the docstrings of the Python that runs the benchmark."""

import ast
import random
import re
import sysconfig
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from benchmarks import large

SENTENCES_IN_A_CHUNK = 4
CHUNKS_IN_A_DOCUMENT = 20


@cache
def sentences():
    texts = list(topics.values())
    for module in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        nodes = ast.walk(ast.parse(module.read_bytes()))
        texts += [ast.get_docstring(node) or "" for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    found = re.findall(r"[A-Z][a-z]*(?: [A-Za-z,'-]+){7,40}\.", " ".join(" ".join(texts).split()))
    return sorted(set(found))


def knowledge(chunks):
    """EvoAI's fixtures, with one base of so many chunks."""
    chance = random.Random(0)
    paragraphs = [" ".join(chance.sample(sentences(), SENTENCES_IN_A_CHUNK)) for _ in range(chunks)]
    documents = [
        {"name": f"{start}.md", "text": "\n\n".join(paragraphs[start : start + CHUNKS_IN_A_DOCUMENT])}
        for start in range(0, chunks, CHUNKS_IN_A_DOCUMENT)
    ]
    return large.evoai_fixtures(knowledge_bases=[{"name": "Manual", "documents": documents}])


def questions(count, seed=1):
    """Each quotes a few words of the text, common ones included, and hardly any two are alike."""
    chance = random.Random(seed)
    asked = []
    for _ in range(count):
        words = chance.choice(sentences()).rstrip(".").split()
        start = chance.randrange(len(words) - 6)
        opening = chance.choice(("What about", "Why is", "How does", "Explain"))
        asked.append(f"{opening} {' '.join(words[start : start + chance.randint(3, 6)])}?")
    return asked
