from pathlib import Path


def configs_folder() -> Path:
    """The configs that come with the package: inside it when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return installed if (installed := package / ".mim" / "configs").is_dir() else package.parent / "configs"


def recipes() -> dict[str, Path]:
    """The methods that ``train`` knows by name."""
    return {path.stem: path for path in sorted(configs_folder().glob("_base_/recipes/*.py"))}
