"""The part of a chapter that its form runs: `try_it`, and the definitions it needs."""

import ast
import dis
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import CodeType

from lossbook import BookError
from lossbook.source.book import Page, code_cells
from lossbook.source.parameters import declared

# Where the site keeps each page's program, as PAGE.json, and the `lib` for them.
FORMS, LIB = "_forms", "lib.zip"

_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.ClassDef, ast.FunctionDef)
# A worksheet leaves these cells out, so Try it may not rest on them.
_LEFT_OUT = {"check", "remove-cell"}


@dataclass(frozen=True)
class Program:
    """``definitions`` runs first, and ``call`` once the parameters have values."""

    definitions: str
    call: str


@dataclass(frozen=True)
class _Statement:
    source: str
    line: int
    reads: set[str]
    sets: set[str]
    is_definition: bool


def program_of(page: Page) -> Program:
    *earlier, call = _statements(page)
    parameters = declared(page).keys()
    needed = call.reads - parameters
    kept: list[_Statement] = []
    while more := [s for s in earlier if s.sets & needed and s not in kept]:
        for statement in more:
            _refuse_unfit(page, statement, needed, parameters)
            needed |= statement.reads
        kept += more
    return Program("\n".join(s.source for s in earlier if s in kept), call.source)


def packages_of(source: str, lib: Mapping[str, bytes]) -> list[str]:
    """What is loaded by running this code, apart from the given modules."""
    seen: set[str] = set()
    waiting = set(_imports(ast.walk(ast.parse(source))))
    while waiting:
        seen.add(module := waiting.pop())
        stem = module.replace(".", "/")
        text = lib.get(f"{stem}.py") or lib.get(f"{stem}/__init__.py") or b""
        waiting |= {module.rsplit(".", 1)[0], *_imports(ast.parse(text).body)} - seen
    given = {path.partition("/")[0].removesuffix(".py") for path in lib}
    return sorted({module.partition(".")[0] for module in seen} - given)


def _imports(statements: Iterable[ast.AST]) -> Iterator[str]:
    for statement in statements:
        match statement:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(str(module), names):
                yield from (f"{module}.{alias.name}" for alias in names)


def _refuse_unfit(
    page: Page, statement: _Statement, needed: set[str], parameters: Collection[str]
) -> None:
    name = min(statement.sets & needed)
    fault = f"{page.place(statement.line)}: Try it needs {name}, which must"
    if not statement.is_definition:
        raise BookError(
            f"{fault} be set only by import, def or assignment, and not in a loop or "
            "in a cell tagged check or remove-cell"
        )
    if used := statement.reads.intersection(parameters):
        raise BookError(f"{fault} take the parameter {min(used)} as an argument")


def _statements(page: Page) -> Iterator[_Statement]:
    """The top-level statements up to the call of `try_it`, with one name an import."""
    for cell in code_cells(page.notebook()):
        tags, line = set(cell.metadata.tags), cell.metadata["line"]
        for node in ast.parse(cell.source).body:
            if isinstance(node, _IMPORTS):
                for alias in list(node.names):
                    node.names = [alias]
                    yield _statement(node, line, is_definition=True)
            else:
                is_definition = isinstance(node, _DEFINITIONS) and not tags & _LEFT_OUT
                yield _statement(node, line, is_definition=is_definition)
        if "try-it" in tags:
            return


def _statement(node: ast.stmt, line: int, *, is_definition: bool) -> _Statement:
    source = ast.unparse(node)
    code = compile(source, "<cell>", "exec")
    sets = {i.argval for i in dis.get_instructions(code) if i.opname == "STORE_NAME"}
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        sets |= set(_altered(node))
    return _Statement(source, line, set(_globals_read(code)), sets, is_definition)


def _altered(statement: ast.stmt) -> Iterator[str]:
    """The ``a`` of ``a[0] = 1`` and of ``a.b = 1``."""
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ast.Name(name), ctx=ast.Store()) | ast.Attribute(
                ast.Name(name), ctx=ast.Store()
            ):
                yield name


def _globals_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals_read(instruction.argval)
