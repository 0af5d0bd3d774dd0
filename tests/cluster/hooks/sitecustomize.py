"""Loaded by every Python on the lab's hosts."""

import os
import socket
import sys
from importlib.machinery import PathFinder
from pathlib import Path


def _stay_on_the_bridge(module):
    # Ray learns its own address from the route to a public resolver.
    ask = module.node_ip_address_from_perspective
    module.node_ip_address_from_perspective = lambda *_: ask(f"{os.environ['LAB_BRIDGE']}:9")


def _note_tiles(module):
    write = module.Chunks.write

    def noting(*arguments):
        # Only those that Ray's workers write: the driver builds some graphs for itself.
        if "default_worker" in sys.orig_argv[1]:
            Path(os.environ["LAB_TILES"], socket.gethostname()).touch()
        return write(*arguments)

    module.Chunks.write = noting


class _AfterImport:
    changes = {
        "ray._common.network_utils": _stay_on_the_bridge,
        "omicsgraph.storage.matrix": _note_tiles,
    }

    def find_spec(self, name, path, target=None):
        if name not in self.changes:
            return None
        spec = PathFinder.find_spec(name, path)
        run = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (run(module), self.changes[name](module))
        return spec


sys.meta_path.insert(0, _AfterImport())
