"""A loopback server with the layout of each real site, and stand-ins for OgBench's files."""

import hashlib
import threading
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd

REVISION = "83299150394717f0646b1bd44d6a55392ab789db"
HUB = f"/datasets/geometric-intelligence/ogbench/resolve/{REVISION}"
LATER = "/datasets/geometric-intelligence/ogbench/resolve/4da96d838e81dc3f3da3c559925eea9bd356111e"
MENDED = (
    "/datasets/geometric-intelligence/omicsgbench/resolve/893d31a6d47df9e49ed39c7b8f31d3fbb37cd711"
)
PATIENTS, GENES = 132, 30


class Site(BaseHTTPRequestHandler):
    """Like the Hub, it answers for a data set's file with its hash and a redirect."""

    def do_GET(self):
        self.server.told.append(str(self.headers).lower())
        path, headers, status = self.path.removeprefix("/cdn"), {}, 200
        content = body = self.server.files.get(path)
        if moved := self.server.renamed.get(self.path):
            status, body, content, headers = 307, b"", None, {"Location": moved}
        elif content is None:
            status, body = 404, b""
        elif self.path.startswith("/datasets"):
            in_git = hashlib.sha1(b"blob %d\0" % len(content) + content)
            digest = in_git if path.endswith("num.csv") else hashlib.sha256(content)
            headers = {"Location": f"http://localhost:{self.server.server_port}/cdn{path}"}
            headers |= {"X-Linked-Size": len(content)}
            headers |= {"X-Linked-Etag": f'"{digest.hexdigest()}"', "X-Repo-Commit": REVISION}
            status, body = 302, b""
        else:
            self.server.asked[path] += 1
            fault = self.server.faults.pop(0) if self.server.faults else None
            status = 503 if fault == "busy" else 200
            body = {"cut": content[:-9], "flipped": content[:9] + b"?" + content[10:]}.get(
                fault, body
            )
        self.send_response(status)
        for name, value in (
            headers | {"Content-Length": len(content or "") * (status != 302)}
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        server.files, server.faults, server.asked, server.told = {}, [], Counter(), []
        server.renamed = {}  # a file's new path, by its old one
        threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()
        for variable in ("HF_ENDPOINT", "OMICSBENCH_GEO_URL", "OMICSBENCH_MOTRPAC_URL"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OMICSBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        instant = SimpleNamespace(sleep=lambda seconds: None, time=time.time)
        monkeypatch.setattr("pooch.core.time", instant)
        monkeypatch.setattr("huggingface_hub.file_download.time", instant)
        monkeypatch.setattr("huggingface_hub.utils._http.time", instant)
        yield server
        server.shutdown()


def ogbench_files():
    """By address. Their columns and types are those in OgBench's Croissant metadata."""
    rng, files = np.random.default_rng(0), {}
    symbols, rows = [f"G{n}" for n in range(GENES)], np.arange(PATIENTS)

    def add(folder, prefix, genes, ids, labels, **side):
        values = rng.normal(8, 1, (PATIENTS, len(genes)))
        values[:, :6] += 1.5 * labels[:, None]
        tables = {"data": pd.DataFrame(values, columns=genes), "targets": {"target": labels}}
        tables["map"] = {"node_id": symbols if prefix == "smoking" else genes, "string_id": ids}
        for content, table in (tables | side).items():
            files[f"{folder}/{prefix}_{content}.parquet"] = pd.DataFrame(table).to_parquet()

    two, analytes = rows % 2, [f"{n}-{n + 3}" for n in range(2000, 2000 + GENES)]
    people = {"age": rng.uniform(20, 60, PATIENTS), "sex": rng.choice([*"MF"], PATIENTS)}
    people |= {"bmi": rng.normal(26, 3, PATIENTS), "race": rng.choice(["B", "W"], PATIENTS)}
    people |= {"body_fat_pct": rng.normal(25, 5, PATIENTS), "vo2_baseline": 2000.0 + rows}
    add(HUB, "motrpac", analytes, symbols, two)
    add(MENDED, "motrpac", analytes, symbols, two, covariates=people)

    meta = {"tissue": "whole blood", "subject_id": [f"P{row}" for row in rows]}
    meta |= {
        "batch": [f"{row // 6 + 1}.3.2012" for row in rows],
        "moca score": (30 - 15 * two).astype(str),
    }
    add(HUB, "parkinsons", symbols, symbols, two)
    add(MENDED, "parkinsons", symbols, symbols, two, sample_meta=meta)

    entrez = [str(100 + n) for n in range(GENES)]
    platforms = {"batch": np.where(rows < 60, "GPL10558", "GPL6947")}
    add(HUB, "addneuromed", ["", *entrez], ["", *entrez], rows % 3)
    add(MENDED, "addneuromed", entrez, entrez, rows % 3, batches=platforms)
    add(HUB, "brca", symbols, symbols, rows % 4)

    probes = [f"cg{n:08}" for n in range(2 * GENES)]
    # A probe in the promoters of two genes has two rows. OgBench allows one that the data lacks.
    pairs = {"probe_id": [*probes, probes[0], "cg99999999"]}
    pairs["gene"] = [*np.repeat(symbols, 2), *symbols[1:3]]
    add(LATER, "smoking", symbols, symbols, two)
    add(MENDED, "smoking", probes, symbols, two, probe_map=pairs)

    # Of eleven countries, two are all positive and two all negative.
    country, loci = rows // 12, [f"Rv{n:04}" for n in range(GENES)]
    culture = np.select([country < 2, country > 8], [1, 0], two)
    add(LATER, "tuberculosis", loci, symbols, culture)
    add(
        MENDED,
        "tuberculosis",
        loci,
        symbols,
        culture,
        batches={"batch": [f"Country {n}" for n in country]},
    )
    return files
