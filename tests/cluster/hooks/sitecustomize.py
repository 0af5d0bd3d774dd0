"""Loaded by every Python on the lab's hosts."""

import os
import socket
import sys
from functools import wraps
from importlib.machinery import PathFinder
from pathlib import Path


def _stay_on_the_bridge(module):
    # Ray learns its own address from the route to a public resolver.
    ask = module.node_ip_address_from_perspective
    module.node_ip_address_from_perspective = lambda *_: ask(f"{os.environ['LAB_BRIDGE']}:9")


def _noting(kind, method, work):
    """Has a method of a module's class leave a file that says on which host it ran."""

    def change(module):
        usual = getattr(getattr(module, kind), method)

        @wraps(usual)
        def noting(*arguments):
            # Only in Ray's workers: the driver does some such work for itself.
            if "default_worker" in sys.orig_argv[1]:
                Path(os.environ["LAB_TILES"], f"{socket.gethostname()}.{work}").touch()
            return usual(*arguments)

        setattr(getattr(module, kind), method, noting)

    return change


class _AfterImport:
    changes = {
        "ray._common.network_utils": _stay_on_the_bridge,
        "omicsgraph.storage.matrix": _noting("Chunks", "write", "tile"),
        "omicsbench.runner.split_work": _noting("SplitWork", "prepare", "split"),
    }

    def find_spec(self, name, path, target=None):
        if name not in self.changes:
            return None
        spec = PathFinder.find_spec(name, path)
        run = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (run(module), self.changes[name](module))
        return spec


sys.meta_path.insert(0, _AfterImport())
