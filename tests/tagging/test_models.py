import hashlib
import io
import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import corpuskit as ck
from corpuskit.tagging.models import find_model
from corpuskit.text.language import load_language

HUB_NAME = "turkish-nlp-suite/tr_core_news_md"
COMMIT = "c" * 40


def read_files(model):
    paths = (path for path in model.rglob("*") if path.is_file())
    return {path.relative_to(model).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def wheel(turkish_model):
    """A wheel like the Turkish ones: it pins an old spaCy, and its code must never be executed."""
    files = read_files(turkish_model)
    metadata = json.loads(files["meta.json"]) | {"spacy_version": ">=3.4.2,<3.5.0"}
    files["meta.json"] = json.dumps(metadata)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("tr_core_news_md/__init__.py", "raise SystemExit('imported')")
        archive.writestr("tr_core_news_md/meta.json", files["meta.json"])
        for name, content in files.items():
            archive.writestr(f"tr_core_news_md/tr_core_news_md-3.4.2/{name}", content)
    return buffer.getvalue()


@pytest.fixture
def mock_hub(monkeypatch, tmp_path):
    """A mock Hub on loopback. `repos` maps a name to its files, or to an HTTP status."""
    import huggingface_hub
    from huggingface_hub import constants, hf_api

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.request_count += 1
            segments = self.path.partition("?")[0].removeprefix("/api/models").split("/")[1:]
            name = "/".join(segments[:2])
            files = server.repos.get(name, 404)
            if isinstance(files, int):
                return self.send_body(files, b"{}")
            if segments[2:3] == ["resolve"]:
                return self.send_body(200, files["/".join(segments[4:])])
            listing = [
                {
                    "type": "file",
                    "path": path,
                    "size": len(body),
                    "oid": hashlib.sha1(body).hexdigest(),
                }
                for path, body in files.items()
            ]
            repository_info = {
                "id": name,
                "sha": COMMIT,
                "siblings": [{"rfilename": path} for path in files],
            }
            return self.send_body(
                200, json.dumps(listing if segments[2:3] == ["tree"] else repository_info).encode()
            )

        do_HEAD = do_GET

        def send_body(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.repos, server.request_count = {}, 0
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(hf_api.api, "endpoint", address)
    assets = partial(huggingface_hub.cached_assets_path, assets_dir=tmp_path / "assets")
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", assets)
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def get_lemma(model=HUB_NAME):
    return ck.tag_words(["kitaplar"], lang="tr", model=model)["lemma"][0]


@pytest.mark.filterwarnings("error::UserWarning")
def test_hub_wheel_loads_without_pip_and_is_downloaded_once(mock_hub, wheel):
    mock_hub.repos[HUB_NAME] = {"tr_core_news_md-any-py3-none-any.whl": wheel, "README.md": b"hi"}
    assert get_lemma() == "kitap"
    request_count = mock_hub.request_count
    assert get_lemma() == "kitap"
    assert mock_hub.request_count == request_count > 0


def test_hub_pipeline_without_wheel_loads(mock_hub, turkish_model):
    mock_hub.repos["someone/tagger"] = read_files(turkish_model)
    assert get_lemma("someone/tagger") == "kitap"


@pytest.mark.parametrize(
    ("response", "reason"),
    [(401, "status 401"), (403, "status 403"), (404, "status 404"), ({"a": b""}, "no spaCy")],
)
def test_failed_download_includes_remedy_and_is_not_cached(mock_hub, wheel, response, reason):
    mock_hub.repos[HUB_NAME] = response
    message = f"{HUB_NAME} .*{reason}.*set model to.*train tagger"
    with pytest.raises(ck.InputError, match=message) as error_info:
        get_lemma()
    assert "\n" not in str(error_info.value)
    mock_hub.repos[HUB_NAME] = {"a.whl": wheel}
    assert find_model(HUB_NAME, load_language("tr")).directory.is_dir()


def test_local_wheel_loads_unless_truncated(mock_hub, wheel, tmp_path):
    (tmp_path / "complete.whl").write_bytes(wheel)
    (tmp_path / "short.whl").write_bytes(wheel[:5000])
    assert get_lemma(tmp_path / "complete.whl") == "kitap"
    with pytest.raises(ck.InputError, match="truncated or corrupt"):
        get_lemma(tmp_path / "short.whl")


@pytest.mark.parametrize("name", ["no_such_model", "json", "models/tagegr", "models", "./a/b"])
def test_unknown_model_is_rejected_without_hub_request(mock_hub, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(ck.InputError, match="no spaCy pipeline at"):
        get_lemma(name)
    assert mock_hub.request_count == 0


def test_mismatched_blank_and_corrupt_pipelines_are_rejected(turkish_model, tmp_path):
    import spacy

    with pytest.raises(ck.InputError, match="is for 'tr', but the text is English"):
        ck.tag_words(["books"], lang="en", model=turkish_model)
    spacy.blank("tr").to_disk(tmp_path / "blank")
    with pytest.raises(ck.InputError, match="predicts no parts of speech"):
        get_lemma(tmp_path / "blank")
    shutil.copytree(turkish_model, tmp_path / "corrupt")
    (tmp_path / "corrupt/tok2vec/model").write_bytes(b"invalid")
    with pytest.raises(ck.InputError, match="cannot load the tagger"):
        get_lemma(tmp_path / "corrupt")


@pytest.mark.parametrize("is_wheel", [False, True])
def test_offline_model_is_read_from_hub_cache(
    mock_hub, wheel, turkish_model, is_wheel, monkeypatch
):
    from huggingface_hub import snapshot_download

    mock_hub.repos[HUB_NAME] = {"a.whl": wheel} if is_wheel else read_files(turkish_model)
    snapshot_download(HUB_NAME)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    request_count, language = mock_hub.request_count, load_language("tr")
    assert (
        read_files(find_model(HUB_NAME, language).directory).keys()
        == read_files(turkish_model).keys()
    )
    with pytest.raises(ck.InputError, match="HF_HUB_OFFLINE is set"):
        find_model("owner/other", language)
    assert mock_hub.request_count == request_count
