"""Telling installed libraries, which their release identifies, from the user's own code."""

import hashlib
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

_providers = cache(metadata.packages_distributions)


def library_release(module_name: str | None) -> str | None:
    """What identifies the installed code of a module, or None if the code is the user's."""
    package = (module_name or "__main__").partition(".")[0]
    if package == "__main__":
        return None
    module = sys.modules.get(package)
    spec = find_spec(package) if module is None else getattr(module, "__spec__", None)
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or []), None))
    return _release(package, place) if place else None


@cache
def _release(package: str, place: str) -> str | None:
    path = Path(place).resolve()
    if package == "fasteval":
        return _hash(file.read_bytes() for file in sorted(path.parent.rglob("*.py")))
    if _is_under(path, *site.getsitepackages(), site.getusersitepackages()):
        names = _providers().get(package)
        return _hash(map(_installed_files, sorted(_with_requirements(names)))) if names else None
    if place in ("built-in", "frozen") or (
        package in sys.stdlib_module_names and _is_under(path, sysconfig.get_path("stdlib"))
    ):
        return sys.version
    return None


def _is_under(path: Path, *folders: str) -> bool:
    return any(path.is_relative_to(Path(folder).resolve()) for folder in folders)


def _hash(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _with_requirements(names: Iterable[str]) -> set[str]:
    """The named distributions, and the installed ones that they always depend on."""
    found, waiting = set(), list(names)
    while waiting:
        name = waiting.pop()
        if name not in found and (distribution := _distribution(name)):
            found.add(name)
            required = [line for line in distribution.requires or [] if "extra ==" not in line]
            waiting += [re.split(r"[^\w.-]", line)[0] for line in required]
    return found


@cache
def _distribution(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


@cache
def _installed_files(name: str) -> bytes:
    """The version and the hashes of the files, since a reinstall can keep the version number."""
    distribution = metadata.distribution(name)
    files = re.findall(r"(?m)^\w.*\.(?:py|so|pyd),.*", distribution.read_text("RECORD") or "")
    return "\n".join([distribution.version, *sorted(files)]).encode()
