"""OBO files, parsed by goatools."""

import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..._base.errors import InputError, listing, warn
from ..._base.types import FilePath
from ...ontology import Ontology
from ..sources import read_text, reading

if TYPE_CHECKING:
    from goatools.obo_parser import GOTerm

_USED_LINE = re.compile(
    r"\n(\[.*|(?:id|name|namespace|is_a|alt_id|is_obsolete|replaced_by|default-namespace|data-version): .*"
    r"|relationship: part_of .*)"
)
#: Chemical names hold braces too, but no ``=`` within them.
_TRAILER = re.compile(r"\s(?:!|\{[^{}=]+=.*\}\s*(?:!|$)).*")
_ESCAPE = re.compile(r"\\(\W)")


class _Term(NamedTuple):
    """What is kept of a goatools record. Keeping the records themselves doubles the time, in garbage collection."""

    id: str
    name: str
    namespace: str
    obsolete: bool
    alt_ids: tuple[str, ...]
    is_a: tuple[str, ...]
    part_of: tuple[str, ...]
    replaced_by: tuple[str, ...]


def _term(record: "GOTerm") -> _Term:
    if not record.item_id:
        raise InputError("A [Term] has no id. The file may be cut short; download it again.")
    related = record.relationship
    links = record.alt_ids, record._parents, related.get("part_of", ()), related.get("replaced_by", ())
    return _Term(record.item_id.split()[0], record.name, record.namespace, record.is_obsolete, *map(tuple, links))


def _value(line: str) -> str:
    """A line without its comment, its trailing modifiers and its escapes, all of which goatools would keep."""
    if "!" in line or "{" in line:
        line = _TRAILER.sub("", line)
    return (_ESCAPE.sub(r"\1", line) if "\\" in line else line).rstrip()


def _parse(text: str) -> tuple[list[_Term], str]:
    """The terms and the data version.

    goatools gets only the lines that matter, in a plain file. It needs a blank line before each stanza, and
    keeps only the last ``replaced_by`` of a term, but every ``relationship``.
    """
    from goatools.obo_parser import OBOReader

    lines = _USED_LINE.findall("\n" + text)
    used = "\n".join(["", *map(_value, lines), ""])
    used = used.replace("\n[", "\n\n[").replace("\nreplaced_by: ", "\nrelationship: replaced_by ")
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "terms.obo"
        plain.write_text(used, errors="replace")  # in the locale's encoding, which is how goatools opens it
        reader = OBOReader(str(plain), {"relationship"})
        return list(map(_term, reader)), reader.data_version or ""


def _replacements(terms: dict[str, _Term]) -> dict[str, tuple[str, ...]]:
    """Follow alternative ids and replacements, through any chain, to current terms."""
    successors = {alt.split()[0]: {name} for name, term in terms.items() for alt in term.alt_ids}
    for name, term in terms.items():
        if term.obsolete:
            successors.setdefault(name, set()).update(term.replaced_by)
    replaced = {}
    for name, direct in successors.items():
        reached, waiting = set(direct), list(direct)
        while waiting:
            further = successors.get(waiting.pop(), set()) - reached
            reached |= further
            waiting += further
        replaced[name] = tuple(sorted(new for new in reached if new in terms and not terms[new].obsolete))
    return replaced


def read_obo(path: FilePath) -> Ontology:
    """The current terms of an OBO file, with their ``is_a`` and ``part_of`` relations, and no genes."""
    with reading(path, "an OBO file"):
        records, version = _parse(read_text(path))
        terms = {term.id: term for term in records}
        if len(terms) < len(records):
            ids = pd.Index([term.id for term in records])
            raise InputError(f"Terms {listing(ids[ids.duplicated()])} are defined twice. Keep one [Term] for each id.")
        current = {name: term for name, term in terms.items() if not term.obsolete}
        if not current:
            raise InputError(
                "It has no [Term]. Give an OBO file, such as go-basic.obo. To join annotations to the bundled "
                "terms, call gs.read_ontology(annotations=path)."
            )
        replaced = _replacements(terms)
        position = {name: index for index, name in enumerate(current)}
        edges, relations, absent = [], [], set()
        for child, term in enumerate(current.values()):
            for relation, parents in (("is_a", term.is_a), ("part_of", term.part_of)):
                for given in parents:
                    for parent in (given,) if given in position else replaced.get(given, ()):
                        edges.append((child, position[parent]))
                        relations.append(relation)
                    if given not in position and given not in replaced and relation == "is_a":
                        absent.add(given)
        if absent:
            warn(f"{path} names parents that it does not define: {listing(sorted(absent), 3)}. It may be cut short.")
        date = re.search(r"\d{4}-\d\d-\d\d", version)
        return Ontology.from_arrays(
            list(current),
            [term.name or name for name, term in current.items()],
            [term.namespace for term in current.values()],
            np.array(edges, dtype=np.int64).reshape(-1, 2),
            relations,
            replaced,
            date[0] if date else version,
        )
