"""A job's key changes with any file that its code imports. Python itself is the judge of that."""

import importlib
import os
import py_compile
import sys
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from frwo.pipeline.execution.execute import Task, execute
from frwo.pipeline.jobs import Job
from frwo.pipeline.keys.fingerprint import fingerprint, forget_code

FILES = {
    "pkg/__init__.py": "from .settings import CUT\n__all__ = ['starred']",
    "pkg/settings.py": "CUT = 0",
    "pkg/starred.py": "",
    "pkg/sub/__init__.py": "",
    "pkg/sub/leaf.py": "",
    "pkg/sub/relative.py": "from .. import starred\nfrom . import leaf",
    "space/inner/leaf.py": "import helper",
    "helper.py": "",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        forget_code()

    monkeypatch.syspath_prepend(tmp_path)
    yield write_files
    for name in list(sys.modules):
        if name.partition(".")[0] in ("own", "pkg", "space", "helper"):
            del sys.modules[name]
    forget_code()


@pytest.mark.parametrize(
    "line",
    [
        "import pkg.sub.leaf",
        "import pkg.sub.leaf as leaf",
        "from pkg.sub.leaf import __name__",
        "from pkg import sub",
        "from pkg import *",
        "import pkg.sub.relative",
        "import space.inner.leaf",
        "from space.inner import leaf",
        "def later():\n    with open(__file__):\n        import helper\nlater()",
        "try:\n    from . import helper\nexcept ImportError:\n    import helper",
        "import importlib; importlib.import_module('pkg.sub.leaf')",
        "from importlib import import_module; import_module('.leaf', package='pkg.sub')",
        'from importlib import import_module; import_module(f\'pkg.sub.{"le" + "af"}\')',
        "from importlib import import_module; import_module('.' + 'leaf', 'pkg.sub')",
        "name = 'helper'; __import__(name)",
        "from importlib import import_module as load; load('helper')",
        "from importlib import import_module; import_module(package='pkg.sub', name='.leaf')",
        "from importlib import import_module; name = 'space.inner.leaf'; import_module(name)",
        "from importlib import import_module; import_module('%s.leaf' % 'pkg.sub')",
        "from importlib import import_module; rest = 'inner.leaf'; import_module(f'space.{rest}')",
        "__import__('pkg.sub', fromlist=['leaf'])",
        "import pkgutil; pkgutil.resolve_name('space.inner.leaf:__name__')",
    ],
)
def test_every_file_that_python_imports_is_hashed(tmp_path, write, line):
    write(FILES | {"own.py": line})
    hashed = fingerprint(("own",))
    importlib.import_module("own")
    files = (str(getattr(module, "__file__", "")) for module in list(sys.modules.values()))
    own = (Path(file) for file in files if file.startswith(str(tmp_path)))
    imported = {path.relative_to(tmp_path).as_posix() for path in own}
    assert len(imported) > 1 and imported <= hashed.keys()


@pytest.mark.parametrize("path", ["'space/inner/leaf.py'", "HERE / 'space' / 'inner' / 'leaf.py'"])
def test_a_file_that_is_run_by_its_path_is_hashed(write, path):
    write(FILES | {"own.py": f"import runpy\nrunpy.run_path({path})"})
    assert "space/inner/leaf.py" in fingerprint(("own",))


def test_a_plain_import_by_name_brings_in_no_other_module(write):
    write(FILES | {"own.py": "import importlib\nimportlib.import_module('helper'), 'pkg'"})
    assert list(fingerprint(("own",))) == ["helper.py", "own.py", "python"]


def test_a_technique_inside_a_package_hangs_on_its_parents_and_not_on_its_siblings(write):
    write(FILES)
    expected = ["pkg/__init__.py", "pkg/settings.py", "pkg/sub/__init__.py", "pkg/sub/leaf.py"]
    assert list(fingerprint(("pkg.sub.leaf",))) == [*expected, "python"]


def test_compiled_zipped_and_broken_modules_count_too(tmp_path, write, monkeypatch):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("zipped.py", "")
    monkeypatch.syspath_prepend(tmp_path / "code.zip")
    own = "def later():\n    import fast, zipped, broken, __main__"
    write({"own.py": own, f"fast{EXTENSION_SUFFIXES[0]}": "1", "broken.py": "def ("})
    files = [name for name in fingerprint(("own",)) if not name.startswith("the docstrings")]
    assert files == ["broken.py", "fast.so", "own.py", "python", "zipped.py"]


def test_a_package_that_is_installed_again_under_the_same_version(tmp_path, write, monkeypatch):
    info, versions = "site-packages/own-1.0.dist-info", []
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    for checksum in ("a", "b", "a"):
        write(
            {
                "site-packages/own.py": "",
                f"{info}/METADATA": "Name: own\nVersion: 1.0\n",
                f"{info}/direct_url.json": '{"url": "file:///own", "dir_info": {}}',
                f"{info}/RECORD": f"own.py,sha256={checksum},0\n",
            }
        )
        versions.append(fingerprint(("own",))["own"])
    assert versions[0] == versions[2] != versions[1]


def test_a_folder_that_a_library_also_adds_to_is_still_the_users(tmp_path, write, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    metadata = {"site-packages/space-1.0.dist-info/METADATA": "Name: space\nVersion: 1.0\n"}
    write(metadata | {"site-packages/space/theirs.py": "", "space/mine.py": ""})
    assert list(fingerprint(("space.mine",))) == ["python", "space/mine.py"]
    assert fingerprint(("space.theirs",))["space"] == "1.0"


def test_a_job_runs_the_code_in_its_key_despite_stale_bytecode_and_later_edits(tmp_path, write):
    own = (
        "from frwo.pipeline.jobs import Outcome\nCUT = 1\n"
        "def run(*_):\n    import helper\n    return Outcome({'cuts': [CUT, helper.CUT]})"
    )
    write({"own.py": own, "helper.py": "CUT = 2"})
    timestamp = py_compile.PycInvalidationMode.TIMESTAMP
    py_compile.compile(str(tmp_path / "own.py"), invalidation_mode=timestamp)
    compiled = (tmp_path / "own.py").stat()
    write({"own.py": own.replace("CUT = 1", "CUT = 2")})
    os.utime(tmp_path / "own.py", ns=(compiled.st_atime_ns, compiled.st_mtime_ns))
    task = Task.of(Job("job", {"run": "own:run"}, {}))
    (tmp_path / "helper.py").write_text("CUT = 3")
    assert execute(task).metrics["cuts"] == [2, 2]
