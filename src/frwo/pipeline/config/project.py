"""The project folder: where configs are read, and results and state are written."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, suggest

TUNED_FILE = "tuned_hyperparameters.yaml"
_SUFFIXES = (".yaml", ".yml")


def shipped_configs() -> Path:
    """Return the folder of frwo's own configs: in the wheel, or else in the checkout."""
    package = Path(__file__).resolve().parents[2]
    packaged = package / "configs"
    return packaged if packaged.is_dir() else package.parents[1] / "configs"


def yaml_file(path: Path) -> Path:
    """Return the file of this name that ends in .yaml or .yml, or `path` if there is neither."""
    found = [path.with_suffix(suffix) for suffix in _SUFFIXES if path.with_suffix(suffix).is_file()]
    if len(found) > 1:
        raise InputError(f"Both {shown(found[0])} and {found[1].name} exist. Keep one of them.")
    return found[0] if found else path


def _has_base(root: Path) -> bool:
    return any((root / "configs" / f"base{suffix}").is_file() for suffix in _SUFFIXES)


@dataclass(frozen=True)
class Project:
    """The paths of a project's configs, results and state.

    A project with a configs/base.yaml uses only its own configs. Any other uses the shipped
    ones, with its own laid over them.
    """

    root: Path

    @property
    def base_file(self) -> Path:
        """The config that holds the defaults."""
        return yaml_file(self._config_folders()[0] / "base.yaml")

    @property
    def tuned_files(self) -> list[Path]:
        """The files of tuned values that exist. A later one overrides an earlier one."""
        candidates = (yaml_file(folder / TUNED_FILE) for folder in self._config_folders())
        return [path for path in candidates if path.is_file()]

    @property
    def output(self) -> Path:
        """The folder of results and reports."""
        return self.root / "experiment_output" / "frwo"

    @property
    def store_file(self) -> Path:
        """The SQLite file that holds every session and result."""
        return self.output / "results.sqlite"

    @property
    def run_state(self) -> Path:
        """The folder that records which sessions are running or paused."""
        return self.root / ".experiment_state"

    @property
    def tuning_state(self) -> Path:
        """The same folder for sweeps."""
        return self.root / ".tuning_state"

    def config_files(self, kind: str) -> dict[str, Path]:
        """Return the "experiments", "studies" or "sweeps" files by name, with main first."""
        found = {
            path.stem: yaml_file(path)
            for folder in self._config_folders()
            for path in sorted((folder / kind).glob("[!.]*"))
            if path.suffix.lower() in _SUFFIXES and path.is_file()
        }
        return dict(sorted(found.items(), key=lambda item: (item[0] != "main", item[0])))

    def experiment_file(self, name_or_path: str) -> Path:
        """Find a config from its name or its path, or raise an InputError that suggests one."""
        known = self.config_files("studies") | self.config_files("experiments")
        path = Path(name_or_path)
        if name_or_path in known:
            return known[name_or_path]
        for candidate in (path, self.root / path):
            if candidate.is_file():
                return candidate
        if path.name == name_or_path and path.suffix in _SUFFIXES and path.stem in known:
            return known[path.stem]
        for folder, suffix in product((Path(), self.root), _SUFFIXES):
            if (candidate := folder / f"{name_or_path}{suffix}").is_file():
                return candidate
        raise InputError(
            f"{for_caller('--config', 'config')} {name_or_path}: there is no such file, and no "
            f"such experiment config. {suggest(path.stem, known)}"
        )

    def _config_folders(self) -> list[Path]:
        folder = self.root / "configs"
        return [folder] if _has_base(self.root) else [shipped_configs(), folder]


def find_project(root: str | Path | None = None) -> Project:
    """Return the project at `root`, or the nearest one upwards, or else the current folder."""
    if root is not None:
        folder = Path(root).expanduser()
        if not folder.is_dir():
            raise InputError(f"The project folder {folder} does not exist. Create it first.")
        return Project(folder.resolve())
    here = Path.cwd()
    marked = (f for f in (here, *here.parents) if _has_base(f))
    return Project(next(marked, here))


def config_name(name_or_path: str) -> str:
    """Return the name under which a config's results are stored, given that or its file."""
    path = Path(name_or_path)
    return path.stem if path.suffix.lower() in _SUFFIXES else path.name


def shown(path: Path) -> str:
    """Return a path for a message, relative to the current folder if it lies inside it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
