"""Pretrained weights from Hugging Face, through its own library and cache."""

from ..errors import UserError

_WEIGHTS = "model.safetensors"


def hub_weights(name: str) -> str:
    """The path of a model's weights. The cache is asked first, as compute nodes often have no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, _WEIGHTS)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(name, _WEIGHTS)
    except Exception as error:  # the hub's errors change with its HTTP library
        raise UserError(
            f"{name}: its weights are not in Hugging Face's cache, and could not be downloaded. Check the name, "
            f"or run 'hf download {name} {_WEIGHTS}' where there is a network and copy the cache."
        ) from error
