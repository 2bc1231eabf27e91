"""A job's key stays the same when only prose changes, and changes whenever the code does."""

import ast
import importlib
import random
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import frwo
from frwo.pipeline.jobs import Job
from frwo.pipeline.keys.fingerprint import _READS_TEXT, differences, fingerprint, forget_code
from frwo.pipeline.keys.syntax import parse_module
from frwo.techniques import TECHNIQUES
from tests.lab import InlinePool

PACKAGE = Path(frwo.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
SCOPES = (ast.Module, ast.ClassDef, ast.FunctionDef)


def with_other_prose(source, rng):
    """The same code, laid out afresh, with other docstrings, comments and line endings."""
    tree = ast.parse(source)
    for node in [node for node in ast.walk(tree) if isinstance(node, SCOPES)]:
        if ast.get_docstring(node) is not None:
            del node.body[0]
        if rng.random() < 0.7 or not node.body:
            node.body.insert(0, ast.Expr(ast.Constant(f"Prose {rng.random()}.")))
    lines = ["# A comment.", "", *ast.unparse(tree).split("\n"), ""]
    return rng.choice(["\n", "\r\n"]).join(lines).encode()


def mutate(node):
    """Make one small change to a node, and return whether there was one to make."""
    match node:
        case ast.Constant(value=bool()):
            node.value = int(node.value)
        case ast.Constant(value=int()):
            node.value = float(node.value)
        case ast.Constant(value=str() | float()):
            node.value += type(node.value)("1")
        case ast.Name():
            node.id += "_"
        case ast.Attribute():
            node.attr += "_"
        case ast.BinOp():
            node.left, node.right = node.right, node.left
        case ast.Compare():
            node.ops[0] = ast.LtE() if isinstance(node.ops[0], ast.Lt) else ast.Lt()
        case ast.Call(args=[_, *_]):
            node.args.pop()
        case ast.If(orelse=[]) if len(node.body) > 1:
            node.orelse = [node.body.pop()]
        case ast.arg(annotation=ast.expr()):
            node.annotation = None
        case ast.FunctionDef(decorator_list=[_, *_]):
            node.decorator_list.pop()
        case _:
            return False
    return True


def instructions(source):
    """What Python compiles from a source without docstrings: the judge of what is code."""

    def contents(code):
        constants = [contents(c) if hasattr(c, "co_code") else repr(c) for c in code.co_consts]
        return code.co_code, code.co_names, code.co_varnames, constants

    return contents(compile(ast.unparse(ast.parse(source)), "", "exec", optimize=2))


def code_hash(source):
    return parse_module(source, hide_frwo_paths=True).code_hash


@pytest.mark.parametrize("seed", range(4))
def test_other_prose_keeps_the_hash_of_real_modules(seed):
    rng = random.Random(seed)
    for path in rng.sample(SOURCES, 10):
        assert code_hash(with_other_prose(path.read_bytes(), rng)) == code_hash(path.read_bytes())


@pytest.mark.parametrize("seed", range(4))
def test_a_mutation_that_python_compiles_differently_changes_the_hash(seed):
    rng, n_checked = random.Random(seed), 0
    sources = [path.read_bytes() for path in SOURCES if 1500 < path.stat().st_size < 5000]
    for source in rng.choices([s for s in sources if b"TYPE_CHECKING" not in s], k=25):
        tree = ast.parse(source)
        nodes = list(ast.walk(tree))
        rng.shuffle(nodes)
        next(filter(mutate, nodes), None)
        mutant = ast.unparse(tree).encode()
        if instructions(mutant) != instructions(source):
            assert code_hash(mutant) != code_hash(source)
            n_checked += 1
    assert n_checked >= 15


@pytest.fixture
def job_of(tmp_path, monkeypatch):
    """A function from the text of a user's modules to the key and fingerprint of their job."""
    monkeypatch.syspath_prepend(tmp_path)

    def job_of(own, helper=""):
        (tmp_path / "own.py").write_text(own, newline="")
        (tmp_path / "helper.py").write_text(helper, newline="")
        forget_code()
        job = Job("job", {"run": "own:run"}, {})
        return job.key, job.code

    yield job_of
    forget_code()


TYPED = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import helper\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = f('a', 16)", '# Why.\r\n\r\nx = f(\r\n    u"a",\r\n    (0x10),\r\n)\r\n'),
        ("def f(): pass", "'''Module.'''\ndef f():\n    '''Function.'''"),
        (
            "import numpy, sklearn\nclass A: x = 1",
            "import numpy, sklearn\nclass A: 'A'; x = 1; 'x'",
        ),
        ("x = 1", TYPED + "x = 1"),
        ("x = 1", TYPED + "else:\n    x = 1"),
        ("import typing", "import typing\nif typing.TYPE_CHECKING:\n    import helper"),
        ("import pydantic\n'A'", "import pydantic\n'A'  # A comment."),
    ],
)
def test_edits_that_keep_a_key(job_of, before, after):
    assert job_of(before) == job_of(after, helper="edited = True")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = 1", "x = 1.0"),
        ("x = 'a'", "x = b'a'"),
        ("x = None", "x = 'None'"),
        ("x = y", "x = 'y'"),
        ("x = 0x" + "f" * 5000, "x = 0x" + "e" * 5000),
        ("x = f'{y=}'", "x = f'{y = }'"),
        ("if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("class A:\n    x: int", "class A:\n    x: float"),
        ("class A:\n    x: int = 1", "class A:\n    x = 1"),
        ("def f(x: int): ...", "def f(x: str): ..."),
        ("def f(x, /): ...", "def f(x): ..."),
        ("from math import *\nfrom cmath import *", "from cmath import *\nfrom math import *"),
        ("def (", "def (("),
        # Prose that code may read.
        ("'1'\nx = int(__doc__)", "'2'\nx = int(__doc__)"),
        ("'1'\nx = getattr(f, '__doc__')", "'2'\nx = getattr(f, '__doc__')"),
        ("from inspect import getsource as g  # 1", "from inspect import getsource as g  # 2"),
        ("import pydantic\nclass A: 'Be fair.'", "import pydantic\nclass A: 'Be quick.'"),
        ("import pydantic\nclass A: 'A'; x: int", "import pydantic\nclass A: x: int; 'A'"),
    ],
    ids=lambda text: text[:40],
)
def test_edits_that_change_a_key_and_are_named(job_of, before, after):
    (old_key, old_code), (new_key, new_code) = job_of(before), job_of(after)
    assert old_key != new_key
    assert [name.split()[-1] for name in differences(old_code, new_code)] == ["own.py"]


@pytest.mark.parametrize(
    "own",
    [
        TYPED.replace("from typing", "from settings"),
        TYPED + "TYPE_CHECKING = True",
        TYPED + "def __getattr__(name): ...",
        "TYPE_CHECKING = True\nif TYPE_CHECKING:\n    import helper",
    ],
)
def test_an_import_that_may_run_after_all_is_followed(job_of, own):
    assert job_of(own, helper="x = 1")[0] != job_of(own, helper="x = 2")[0]


def test_a_docstring_counts_when_another_module_reads_it(job_of):
    own = "import helper\nx = float(helper.__doc__)"
    assert job_of(own, helper="'1'")[0] != job_of(own, helper="'2'")[0]


@pytest.fixture
def key_with_frwo(tmp_path, monkeypatch):
    """A function from the files of a made-up frwo to the key and fingerprint of a job there."""
    monkeypatch.setattr(frwo.__spec__, "submodule_search_locations", [str(tmp_path / "frwo")])

    def key_with_frwo(files, function="frwo.run:run"):
        shutil.rmtree(tmp_path / "frwo", ignore_errors=True)
        for name, text in files.items():
            path = tmp_path / "frwo" / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_name("__init__.py").write_text("'''A package.'''")
            path.write_text(text)
        forget_code()
        job = Job("job", {"run": function}, {})
        return job.key, job.code

    yield key_with_frwo
    forget_code()


MODULES = {
    "run": "from frwo.a import f\nfrom frwo.b import g",
    "a": "from frwo.b import g\nf = g = 1",
    "b": "def later():\n    from frwo.a import f\nf = g = 2",
}


def test_moving_frwos_modules_keeps_a_key(key_with_frwo):
    moved = {
        "jobs/main": "from frwo.b import g\nfrom frwo.z.y import f",
        "z/y": MODULES["a"],
        "b": MODULES["b"].replace("frwo.a", "frwo.z.y"),
    }
    assert key_with_frwo(MODULES)[0] == key_with_frwo(moved, "frwo.jobs.main:run")[0]


@pytest.mark.parametrize(
    "change",
    [
        {"run": "from frwo.a import g\nfrom frwo.b import f"},
        {"run": "from frwo.a import f, g"},
        {"a": MODULES["b"], "b": MODULES["a"]},
        {"b": MODULES["b"].replace("frwo.a", "frwo.b")},
    ],
)
def test_an_import_that_leads_to_other_code_changes_a_key(key_with_frwo, change):
    (old_key, old_code), (new_key, new_code) = map(key_with_frwo, (MODULES, MODULES | change))
    assert old_key != new_key
    assert differences(old_code, new_code) == [f"frwo/{name}.py" for name in change]


@pytest.mark.parametrize("variable", ["__name__", "__file__"])
def test_a_module_that_asks_where_it_lies_cannot_move(key_with_frwo, variable):
    keys = {key_with_frwo({name: f"x = {variable}"}, f"frwo.{name}:run")[0] for name in "ab"}
    assert len(keys) == 2


def test_the_classes_of_a_jobs_arguments_are_in_its_fingerprint():
    @dataclass(frozen=True)
    class Recipe:
        options: tuple

    job = Job("job", {"run": "math:sqrt"}, {}, arguments={"recipe": Recipe((frwo.ReadOptions(),))})
    assert {file_of(Recipe), file_of(frwo.ReadOptions)} <= job.code.keys()


def file_of(value):
    module = sys.modules[value.__module__]
    return module.__name__.replace(".", "/") + "/__init__" * hasattr(module, "__path__") + ".py"


@pytest.mark.parametrize("package", ["frwo", "frwo.performative", "frwo.dynamics"])
def test_a_name_that_is_exported_lazily_leads_to_its_code(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        try:
            value = getattr(module, name)
        except ImportError:  # It needs an extra.
            continue
        if getattr(value, "__module__", "").startswith("frwo.") and callable(value):
            assert file_of(value) in fingerprint((f"{package}:{name}",))
            assert file_of(value) in fingerprint((package,))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "has_figures"),
    [
        ("from frwo import FRWOClassifier", False),
        ("import frwo\nfrwo.FRWOClassifier()", False),
        ("import frwo\ngetattr(frwo, name)", True),
        ("import frwo as f\nf.FRWOClassifier()", True),
    ],
)
def test_a_users_module_depends_on_the_part_of_frwo_that_it_uses(job_of, own, has_figures):
    _, code = job_of(own)
    assert file_of(frwo.FRWOClassifier) in code
    assert any(name.startswith("frwo/report/") for name in code) == has_figures


def test_importing_one_of_frwos_packages_only_defines_names():
    """That is why a key need not cover the __init__.py files above a module."""
    defining = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.AnnAssign)
    for path in PACKAGE.rglob("__init__.py"):
        for node in parse_module(path.read_bytes(), hide_frwo_paths=False).tree.body:
            names = isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Subscript)
            is_plain = names and not isinstance(node.targets[0], ast.Attribute)
            assert is_plain or isinstance(node, defining), f"{path}, line {node.lineno}"


def test_all_the_code_that_a_job_calls_is_in_its_key_and_no_prose_or_figure_is(make_lab):
    checked = set()

    class TracingPool(InlinePool):
        def submit(self, worker, task):
            for module in task.job.modules:
                importlib.import_module(module)
            called = set()

            def trace(frame, *_):
                # A package's __init__.py may run other modules while a late import is under way.
                caller = frame
                if frame.f_code.co_filename.startswith(str(PACKAGE)):
                    while caller and "importlib" not in caller.f_code.co_filename:
                        caller = caller.f_back
                    if caller is None:
                        called.add(Path(frame.f_code.co_filename))

            previous = sys.gettrace()
            sys.settrace(trace)
            try:
                return super().submit(worker, task)
            finally:
                sys.settrace(previous)
                files = {path.relative_to(PACKAGE.parent).as_posix() for path in called}
                carriers = ("frwo/pipeline/", "frwo/core/warning_log.py")
                assert {name for name in files if not name.startswith(carriers)} <= task.code.keys()
                assert not any(name.startswith(("the ", "frwo/report/")) for name in task.code)
                assert not {"matplotlib", "frwo/techniques/catalog.py"} & task.code.keys()
                checked.add(task.job.settings["ALGORITHM"])

    names = list(TECHNIQUES)
    make_lab(N_TRIALS=1, EXPERT_ALGOS=["PostProcDemo"], ALGORITHMS=names).ok(pool=TracingPool)
    assert checked == set(names)


def test_no_shipped_job_depends_on_the_text_of_its_modules():
    """One mention of a docstring in a module that jobs import would make every comment count."""
    modules = [path for path in SOURCES if path.parent.name != "keys"]
    words = {path: parse_module(path.read_bytes(), True).words for path in modules}
    assert [path.name for path in modules if words[path] & _READS_TEXT] == []
