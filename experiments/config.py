"""Find a YAML config, fold in the one that it extends, and apply `dotted.key=value` overrides."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from faceveil.errors import FaceveilError

CONFIGS = Path(__file__).with_name("configs")
Config = dict[str, Any]


def find_config(name: str | Path, folder: Path = CONFIGS) -> Path:
    """Return the file of a path, or of a name such as `tcagan/strong` under the packaged `folder`."""
    for path in (Path(name), folder / name, folder / f"{name}.yaml"):
        if path.is_file():
            return path
    family = folder / Path(name).parent.name
    paths = (family if family.is_dir() else folder).rglob("*.yaml")
    known = ", ".join(sorted(path.relative_to(folder).with_suffix("").as_posix() for path in paths))
    raise FaceveilError(f"{name} is neither a file nor one of the packaged {folder.name} ({known}).")


def read_yaml(path: Path) -> Config:
    """Read a mapping. OmegaConf's reader takes `1e-3` for a number and refuses a repeated key."""
    try:
        content = OmegaConf.to_container(OmegaConf.create(path.read_text(encoding="utf-8-sig")))
    except (yaml.YAMLError, UnicodeError, OmegaConfBaseException, AssertionError) as error:
        raise FaceveilError(f"{path} is not valid UTF-8 YAML: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise FaceveilError(f"{path} should hold keys and values.")
    return {str(key): value for key, value in content.items()}


def merge(base: Any, changes: Any) -> Any:
    """Merge mappings in depth. A mapping that names another class replaces the old one, whose arguments it lacks."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    if changes.get("class_path", base.get("class_path")) != base.get("class_path"):
        return changes
    return base | {key: merge(base.get(key), value) for key, value in changes.items()}


def load_config(name: str | Path, folder: Path = CONFIGS, _children: tuple[Path, ...] = ()) -> Config:
    """Read a config. Its `extends` names a file beside it or a packaged config, whose variants it does not inherit."""
    path = find_config(name, folder).resolve()
    if path in _children:
        raise FaceveilError(f"{path} extends itself.")
    config = read_yaml(path)
    if (parent := config.pop("extends", None)) is None:
        return config
    beside = (path.parent / f"{parent}{suffix}" for suffix in ("", ".yaml"))
    base = load_config(next((file for file in beside if file.is_file()), str(parent)), CONFIGS, (*_children, path))
    base.pop("variants", None)
    return merge(base, config)


def parse_overrides(words: Iterable[str]) -> Config:
    """Read `dotted.key=value` words, with or without leading dashes."""
    overrides = {}
    for word in words:
        key, equals, text = word.removeprefix("--").partition("=")
        if not (key and equals):
            raise FaceveilError(f"{word!r} is neither an option nor a `dotted.key=value` setting.")
        try:
            value = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))["value"]  # type: ignore[index,call-overload]
        except (yaml.YAMLError, OmegaConfBaseException) as error:
            raise FaceveilError(f"cannot read the value of {word!r}.") from error
        # YAML would turn the name 007 into 7, and No into false.
        overrides[key] = text if isinstance(value, int) and str(value).lower() != text.lower() else value
    return overrides


def override(config: Config, overrides: Mapping[str, Any]) -> Config:
    """Return a copy with each dotted key set. Keys may leave out `init_args`."""
    config = deepcopy(config)
    for dotted, value in overrides.items():
        node: Any = config
        keys = dotted.split(".")
        for depth, key in enumerate(keys, 1):
            if not isinstance(node, dict):
                raise FaceveilError(f"cannot set {dotted}: {keys[depth - 2]} has no keys.")
            if "class_path" in node and key not in ("class_path", "init_args"):
                node = node.setdefault("init_args", {})
            if depth == len(keys):
                node[key] = merge(node.get(key), value)
            elif node.get(key) is None:
                node[key] = {}
            node = node[key]
    return config


def flatten(config: Mapping[str, Any], prefix: str = "") -> Config:
    """Return every value under its dotted key, without `init_args`."""
    flat: Config = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, prefix if key == "init_args" else f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def without_paths(value: Any) -> Any:
    """Cut absolute paths down to their last part, since a model file travels further than its trainer's disk."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_paths(item) for item in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
