"""Whether results are mirrored, and where to."""

import configparser
import os
import ssl
import urllib.error
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from frwo.core.errors import FrwoError

TUNING_PROJECT = "frwo-tuning"
_CLOUD = "https://api.wandb.ai"
_PROBE_SECONDS = 3


class MirrorError(FrwoError):
    """W&B could not be reached, or refused something. The store is not affected."""


@dataclass(frozen=True)
class Destination:
    # None is offline mode, which writes W&B's files to disk and connects to nothing.
    url: str | None
    entity: str | None
    project: str

    def project_for(self, session_kind: str) -> str:
        return TUNING_PROJECT if session_kind == "tune" else self.project

    def name_for(self, session_kind: str) -> str:
        """What the store files its record of sent items under."""
        return f"{self} {self.entity or ''}/{self.project_for(session_kind)}"

    def __str__(self) -> str:
        if self.url is None:
            return "offline"
        parts = urlsplit(self.url)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def find_destination(root: Path, requested: bool) -> Destination | None:
    """None unless the user has chosen a server or offline mode, or asked with --wandb."""
    saved = _saved_settings(root)
    mode = (os.environ.get("WANDB_MODE") or saved.get("mode", "online")).lower()
    entity = os.environ.get("WANDB_ENTITY") or saved.get("entity")
    project = os.environ.get("WANDB_PROJECT") or "frwo"
    if mode == "disabled" and not requested:
        return None
    url = os.environ.get("WANDB_BASE_URL")
    # Having logged in to the public service for other work is no request to send this there.
    if not url and saved.get("base_url", _CLOUD).rstrip("/") != _CLOUD:
        url = saved["base_url"]
    if not (url or requested or os.environ.get("WANDB_MODE", "").lower() in ("offline", "dryrun")):
        return None
    offline = mode in ("offline", "dryrun")
    return Destination(None if offline else (url or _CLOUD).rstrip("/"), entity, project)


def _saved_settings(root: Path) -> dict[str, str]:
    """From the files that `wandb login` and `wandb server start` write."""
    user = Path(os.environ.get("WANDB_CONFIG_DIR") or Path.home() / ".config" / "wandb")
    workspace = Path(os.environ.get("WANDB_DIR") or root)
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(
            [folder / "settings" for folder in (user, workspace / "wandb", workspace / ".wandb")]
        )
    except (configparser.Error, UnicodeDecodeError):
        return {}
    return dict(parser["default"]) if parser.has_section("default") else {}


def check_reachable(destination: Destination) -> None:
    """Fail in seconds, where wandb's own client would keep trying for minutes."""
    if destination.url is None:
        return
    if urlsplit(destination.url).scheme not in ("http", "https"):
        raise MirrorError(f"The W&B address {destination} must start with http:// or https://.")
    try:
        urllib.request.urlopen(f"{destination}/healthz", timeout=_PROBE_SECONDS).close()
    except urllib.error.HTTPError as error:
        if error.code in (502, 503, 504):
            raise MirrorError(f"W&B at {destination} is not available ({error}).") from None
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        if not isinstance(getattr(error, "reason", None), ssl.SSLError):  # wandb may trust it.
            raise MirrorError(f"W&B at {destination} cannot be reached ({reason}).") from None
