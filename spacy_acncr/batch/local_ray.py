"""A Ray of our own, which talks and listens on loopback only and leaves the user's home alone."""

import os
import site
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def local_ray(cpus: int | None, **options: Any) -> Iterator[None]:
    """Start Ray here for the length of the block. `options` go to `ray.init`."""
    from huggingface_hub.constants import HF_HOME, HF_HUB_CACHE

    with tempfile.TemporaryDirectory(prefix="acncr-ray-") as home:
        # Whatever its settings, a head asks the clouds' metadata addresses whose machine this
        # is, unless it finds this file in its home (`UsageStatsHead.run`).
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n", encoding="utf-8")
        settings = {
            "HOME": home,
            "USERPROFILE": home,
            # What the workers would have found through the real home.
            "HF_HOME": HF_HOME,
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "PYTHONUSERBASE": site.getuserbase(),
            # Otherwise Ray finds its address by a route to 8.8.8.8, and listens on all of them.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        with _environment(settings):
            import ray
            from ray._private import ray_constants

            # Ray read the variable on import, which may have been earlier.
            ray_constants.ENABLE_RAY_CLUSTER = False
            # On finding a TPU, Ray would ask Google's metadata address for its type.
            own: Any = {"include_dashboard": False, "num_cpus": cpus, "resources": {"TPU": 0}}
            with ray.init("local", **own, **options):
                yield
