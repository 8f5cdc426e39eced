"""The real `datasets` library against a mock hub on the loopback interface."""

import gzip
import io
import json
import os
import random
import re
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpuskit as ck

COMMIT, OLD_COMMIT = "a" * 40, "b" * 40
DATASET_CARD = (
    b"---\nconfigs:\n- config_name: en\n  data_files:\n  - split: train\n    path: c4-*\n---\n"
)
ERROR_STATUSES = {"secret": 401, "absent": 404, "busy": 429}


def list_tree(files, directory, url):
    entries = {}
    for file, content in files.items():
        for path in (file, *map(str, PurePosixPath(file).parents[:-1])):
            is_descendant = not directory or path.startswith(f"{directory}/")
            if path.rpartition("/")[0] == directory or (
                is_descendant and "recursive=true" in url.lower()
            ):
                kind = "file" if path == file else "directory"
                entries[path] = {"type": kind, "path": path, "size": len(content), "oid": COMMIT}
    return list(entries.values())


class MockHubHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send_body(self, status, body=b"", is_truncated=False, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if is_truncated else body)

    def do_GET(self):
        files, path = self.server.files, unquote(urlsplit(self.path).path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name, subpath = re.fullmatch(r"(?:/api)?/datasets/org/(\w+)(.*)|.*", path).groups("absent")
        subpath = subpath.replace("refs/convert/parquet", "v1")
        _, _, revision, file = [*subpath.split("/", 3), "", "", ""][:4]
        commit = OLD_COMMIT if revision in ("v1", OLD_COMMIT) else COMMIT
        files = self.server.old_files if commit == OLD_COMMIT else files
        if name in ERROR_STATUSES and self.headers.get("Authorization") != "Bearer key":
            self.send_body(ERROR_STATUSES[name], {"error": "no"})
        elif self.server.outage_count > 0 and self.server.outage_path in path:
            self.server.outage_count -= 1
            self.send_body(503)
        elif revision == "unknown":
            self.send_body(404, X_Error_Code="RevisionNotFound")
        elif "/tree/" in subpath and (entries := list_tree(files, file, self.path)):
            self.send_body(200, entries)
        elif "/paths-info/" in subpath:
            self.send_body(200, [])
        elif not subpath or "/revision/" in subpath:
            self.send_body(200, {"id": f"org/{name}", "sha": commit, "siblings": []})
        elif "/resolve/" in subpath and file in files:
            start, end = re.findall(r"(\d*)-(\d*)", self.headers.get("Range", "-"))[0]
            body = files[file][int(start or 0) : int(end) + 1 if end else None]
            is_truncated = (
                self.command == "GET"
                and file.startswith("c4-1.")
                and self.server.disconnect_count > 0
            )
            is_truncated = is_truncated and int(start or 0) >= self.server.disconnect_offset
            self.server.disconnect_count -= is_truncated
            self.server.sent_bytes[file] += len(body) * (self.command == "GET")
            threading.Event().wait(self.server.latency if self.command == "GET" and start else 0)
            self.send_body(
                206 if start else 200,
                body,
                is_truncated,
                ETag=f'"{sha1(files[file]).hexdigest()}"',
                X_Repo_Commit=commit,
            )
        else:
            self.send_body(404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_POST = do_GET


@pytest.fixture
def hub(sample_lines, tmp_path, monkeypatch):
    import datasets
    import huggingface_hub

    server = ThreadingHTTPServer(("127.0.0.1", 0), MockHubHandler)
    rows = [
        json.dumps({"text": line, "n": index}) + "\n" for index, line in enumerate(sample_lines)
    ]
    shards = {
        f"c4-{index}.json.gz": gzip.compress("".join(rows[index * 200 :][:200]).encode())
        for index in range(3)
    }
    server.files, server.disconnect_count, server.disconnect_offset = (
        {"README.md": DATASET_CARD, **shards},
        0,
        0,
    )
    server.latency, server.old_files, server.sent_bytes = 0, {}, Counter()
    server.outage_count, server.outage_path = 0, ""
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    # The last two would send requests to other hosts.
    for name, value in {
        "HF_ENDPOINT": address,
        "HF_DATASETS_CACHE": tmp_path / "datasets",
        "STREAMING_READ_RETRY_INTERVAL": 0,
        "USE_PARQUET_EXPORT": False,
        "HF_UPDATE_DOWNLOAD_COUNTS": False,
    }.items():
        monkeypatch.setattr(datasets.config, name, value)
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_TOKEN_PATH": str(tmp_path / "token"),
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setattr("time.sleep", lambda _: None)
    yield server
    server.shutdown()


def test_streamed_rows_are_written_as_json_lines(hub, text_path, sample_lines, read_output):
    assert ck.count_vocab("hf://org/c4:en").equals(ck.count_vocab(text_path))
    rows = map(json.loads, read_output(ck.flip, ck.hub("org/c4", "en"), p=1).splitlines())
    assert list(rows) == [
        {"text": line, "n": index} for index, line in enumerate(ck.Flipper("en", p=1)(sample_lines))
    ]


def test_merged_dataset_shards_match_unsharded_output(hub, tmp_path, read_output):
    for shard_index in range(4):
        ck.flip("hf://org/c4:en:train", tmp_path / f"part-{shard_index}", shard=(shard_index, 4))
    assert read_output(ck.merge, tmp_path.glob("part-*")) == read_output(ck.flip, "hf://org/c4:en")


def test_read_resumes_after_disconnect(hub, text_path):
    hub.disconnect_count = 2
    assert ck.count_vocab("hf://org/c4:en").equals(ck.count_vocab(text_path))
    assert hub.disconnect_count == 0
    hub.disconnect_count = 10**6
    with pytest.raises(ck.InputError, match="cannot read hf://org/c4"):
        ck.count_vocab("hf://org/c4:en")


@pytest.mark.parametrize(("name", "status"), ERROR_STATUSES.items())
def test_http_error_message_includes_remedy(hub, name, status):
    with pytest.raises(ck.InputError, match=f"hf://org/{name}: HTTP status {status}; \\w"):
        ck.count_vocab(f"hf://org/{name}")


def test_access_token_is_sent(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "key")
    assert len(ck.count_vocab("hf://org/secret:en"))


def test_unknown_config_error_lists_available_configs(hub):
    with pytest.raises(ck.InputError, match="'en'"):
        ck.count_vocab("hf://org/c4:xx")


@pytest.mark.parametrize("disconnect_count", [1, 8])
def test_disconnect_inside_large_file_omits_no_rows(hub, disconnect_count):
    rows = b'{"text": "the %060d"}\n' % 0 * 200_000
    hub.files["c4-1.json.gz"] = gzip.compress(rows, compresslevel=0)
    hub.disconnect_count, hub.disconnect_offset = disconnect_count, 1
    counts = dict(ck.count_vocab("hf://org/c4:en", lang="en").rows())
    assert (counts["0" * 60], hub.disconnect_count) == (200_000, 0)


def serve_parquet(hub, table, **options):
    pq.write_table(table, content := io.BytesIO(), **options)
    hub.files = {"README.md": DATASET_CARD, "c4-1.parquet": content.getvalue()}


@pytest.mark.parametrize("is_array", [False, True])
def test_other_json_fields_are_unchanged(hub, is_array, tmp_path, read_output):
    records = [
        {"text": "he", "time": "2019-04-25T12:57:54Z", "score": 1, "meta": {"day": "2020-01-02"}},
        {"time": "2019-04-25T12:57:54+03:00", "score": 0.5, "text": "it"},
    ]
    content = json.dumps(records, indent=1) if is_array else "\n".join(map(json.dumps, records))
    hub.files = {"README.md": DATASET_CARD, "c4-1.json.gz": gzip.compress(content.encode())}
    hub.disconnect_count = 1
    records[0]["text"] = "she"
    actual = read_output(ck.flip, "hf://org/c4:en", lang="en", p=1).decode().splitlines()
    assert actual == [json.dumps(record, separators=(",", ":")) for record in records]
    ck.flip("hf://org/c4:en", tmp_path / "out.parquet", lang="en", augment=True, mark="copy")
    table = pq.read_table(tmp_path / "out.parquet")
    assert table["time"].to_pylist() == [records[index]["time"] for index in (0, 0, 1)]
    assert table["copy"].to_pylist() == [False, True, False]


def test_parquet_read_resumes_after_disconnect(hub, sample_lines, tmp_path):
    table = pa.table({"text": sample_lines, "n": range(len(sample_lines))})
    serve_parquet(hub, table, row_group_size=100)
    hub.disconnect_count = 2
    ck.flip("hf://org/c4:en", tmp_path / "out.parquet", p=0)
    assert (pq.read_table(tmp_path / "out.parquet"), hub.disconnect_count) == (table, 0)


@pytest.mark.parametrize(
    "statement",
    [
        "from corpuskit.cli import main; main()",
        "data = load_dataset('org/c4', 'en', split='train', streaming=True);"
        "ck.split_sentences(data, '-', lang='en', limit='1KB')",
    ],
    ids=["command", "dataset"],
)
def test_stopping_a_parquet_stream_exits_with_status_0(hub, statement, tmp_path):
    texts = [f"He is the person {index:0200}." for index in range(150_000)]
    serve_parquet(hub, pa.table({"text": texts}), row_group_size=2000, compression="none")
    # A prefetch request is then still in progress when the command exits.
    hub.latency = 0.3
    environment = os.environ | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path / "home"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    # These two settings would send requests to other hosts.
    code = (
        "from datasets import config, load_dataset; import corpuskit as ck;"
        "config.USE_PARQUET_EXPORT = config.HF_UPDATE_DOWNLOAD_COUNTS = False;"
    )
    command = [
        sys.executable,
        "-c",
        code + statement,
        "split",
        "hf://org/c4:en",
        "--limit=1KB",
        "--lang=en",
    ]
    result = subprocess.run(command, env=environment, capture_output=True, timeout=30)
    assert result.returncode == 0, result.stderr
    assert result.stdout.decode().splitlines() in (texts[:4], texts[:5])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/data/a.txt", {"a.txt"}),
        ("/data/*.txt", {"a.txt"}),
        ("/data", {"a.txt", "b c/d.csv", "e/f.txt"}),
        ("/**/*.csv", {"data/b c/d.csv"}),
        ("/data/e.zip", {"f.txt"}),
        ("@v1/*", {"old.txt"}),
        ("@~parquet/old.txt", {"old.txt"}),
        ("@refs/convert/parquet/old.txt", {"old.txt"}),
    ],
)
def test_hub_path_selects_files_and_keeps_their_bytes(hub, path, expected, tmp_path):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("f.txt", "he")
    hub.files = {"data/a.txt": b"he", "data/b c/d.csv": b"n,text\r\n007,he\r\n"}
    hub.files |= {"data/README.md": b"", "data/e.zip": content.getvalue()}
    hub.old_files = {"old.txt": b"he"}
    ck.flip(f"hf://datasets/org/c4{path}", f"{tmp_path}/out/", lang="en", p=1)
    outputs = {
        str(file.relative_to(tmp_path / "out")): file.read_bytes()
        for file in tmp_path.glob("out/**/*.*")
    }
    assert outputs == {
        name: b"n,text\r\n007,she\r\n" if "csv" in name else b"she" for name in expected
    }


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://org/secret", "401; check the name"),
        ("hf://datasets/org/secret/a.txt", "401; check the name"),
        ("hf://datasets/org/c4@unknown/a.txt", "404; check the name and the revision"),
        ("hf://datasets/org/c4/absent/*.txt", "no file matches"),
        ("hf://datasets/org/c4/absent.txt", "no file matches"),
    ],
)
def test_mistyped_address_error_names_the_cause(hub, address, message):
    with pytest.raises(ck.InputError, match=message):
        ck.count_vocab(address)


def test_revision_selects_dataset_files(hub):
    hub.old_files = {"README.md": DATASET_CARD, "c4-0.jsonl": b'{"text": "old"}'}
    assert ck.count_vocab("hf://org/c4@v1:en", lang="en").rows() == [("old", 1)]


ADDRESSES = ["hf://org/c4:en", "hf://datasets/org/c4/c4-*"]


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize("outage_path", ["c4-1", "/api/"])
def test_unavailable_hub_is_retried(hub, address, outage_path, text_path):
    hub.outage_count, hub.outage_path = 13, outage_path
    assert ck.count_vocab(address).equals(ck.count_vocab(text_path))
    assert hub.outage_count == 0


@pytest.mark.parametrize("address", ADDRESSES)
def test_rerun_after_outage_downloads_only_remaining_files(hub, address, tmp_path, read_output):
    expected = b"".join(f"{line}\n".encode() for line in ck.split_sentences(address))
    hub.outage_count, hub.outage_path = 10**6, "c4-2"
    with pytest.raises(ck.FileError, match=r"HTTP status 503; .* resume"):
        ck.split_sentences(address, tmp_path / "out.txt", lang="en", skip_bad=True)
    hub.outage_count, hub.sent_bytes = 0, Counter()
    ck.split_sentences(address, tmp_path / "out.txt", lang="en", skip_bad=True)
    assert set(+hub.sent_bytes) - {"README.md"} == {"c4-2.json.gz"}
    assert (tmp_path / "out.txt").read_bytes() == expected
    assert read_output(ck.split_sentences, address) == expected


@pytest.mark.parametrize("address", ADDRESSES)
def test_only_requested_parquet_columns_are_downloaded(hub, address):
    metadata = [random.Random(index).randbytes(3000) for index in range(1000)]
    serve_parquet(hub, pa.table({"text": ["he"] * 1000, "meta": metadata}), row_group_size=250)
    assert ck.count_vocab(address, lang="en").rows() == [("he", 1000)]
    assert hub.sent_bytes["c4-1.parquet"] < 300_000


def test_other_columns_can_differ_between_files(hub, tmp_path):
    hub.files = {"README.md": DATASET_CARD, "c4-0.jsonl": b'{"text": "he", "n": 1}'}
    hub.files["c4-1.jsonl"] = b'{"tag": "a", "text": "he", "n": 0.5}'
    assert ck.count_vocab("hf://org/c4:en", lang="en").rows() == [("he", 2)]
    ck.flip("hf://org/c4:en", tmp_path / "out.parquet", lang="en", p=1)
    expected = {"text": ["she", "she"], "n": [1, 0.5], "tag": [None, "a"]}
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == expected


def test_csv_cells_are_not_retyped(hub, read_output):
    hub.files = {"README.md": DATASET_CARD, "c4-0.csv": b"n,text\n007,he\n1.50,NA\n,null\n"}
    rows = read_output(ck.flip, "hf://org/c4:en", lang="en", p=1).splitlines()
    assert [tuple(json.loads(row).values()) for row in rows] == [
        ("007", "she"),
        ("1.50", "NA"),
        (None, "null"),
    ]
