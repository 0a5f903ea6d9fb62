import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest
import rdata

from survey_lib import load_dataset
from survey_lib.datasets import public as datasets


def test_offline_data_sets():
    epi, bfi = load_dataset("epi"), load_dataset("bfi")
    assert epi.levels.shape == (3570, 57) and len(epi.complete()) == 2897 and epi.names == list(datasets.TOPICS["epi"])
    assert epi.to_frame()["V20"].mean() > 0.5 > epi.to_frame()["V57"].mean()  # 1 is yes
    assert bfi.levels.shape == (2800, 25) and bfi.to_frame().stack().agg(["min", "max"]).tolist() == [1, 6]
    films = load_dataset("movielens").to_frame()
    assert films.shape == (427, 60) and films.count(axis=1).min() == 10 and films.stack().dropna().between(1, 5).all()
    assert load_dataset("simulated").levels.shape == (1500, 56)
    with pytest.raises(ValueError, match="'epy'.*epi"):
        load_dataset("epy")


def test_download_is_checked_and_cached(tmp_path, monkeypatch):
    (served := tmp_path / "served").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("SURVEY_LIB_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets, "CES_URL", f"http://127.0.0.1:{server.server_port}/")
    advice = "fetch http://127.0.0.1.*cc18_samp.rda and save it as .*cache"
    with pytest.raises(ValueError, match=advice):
        load_dataset("ces2018")

    file = served / datasets.CES_FILE
    rdata.write_rda(
        file,
        {
            "cc18_samp": pd.DataFrame(
                {name: [1.0, 2.0] for name in ["commonweight", "pid3", *datasets.TOPICS["ces2018"]]}
            )
        },
    )
    with pytest.raises(ValueError, match=advice):  # not the published file
        load_dataset("ces2018")
    monkeypatch.setattr(datasets, "CES_SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
    assert load_dataset("ces2018").to_numpy().tolist() == [[1] * 56, [0] * 56]
    server.shutdown()
    server.server_close()
    assert len(load_dataset("ces2018")) == 2
