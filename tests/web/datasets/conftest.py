import pytest
from django.core.files.uploadedfile import SimpleUploadedFile


class Api:
    """The datasets API as the local user. Files are given as {name: content}."""

    def __init__(self, client, work_off):
        self.client, self.work_off = client, work_off

    def send(self, files, lookups=None, to=None, **fields):
        form = {
            field: [SimpleUploadedFile(name, content) for name, content in (sent or {}).items()]
            for field, sent in (("file", files), ("lookup", lookups))
        }
        return self.client.post(f"/api/datasets/{to['id']}/files" if to else "/api/datasets", form | fields)

    def upload(self, files, lookups=None, to=None, **fields):
        return self.settled(self.send(files, lookups, to, **fields))

    def post(self, dataset, action, **body):
        return self.client.post(f"/api/datasets/{dataset['id']}/{action}", body, content_type="application/json")

    def remap(self, dataset, **options):
        return self.settled(self.post(dataset, "import", options=options))

    def get(self, dataset):
        return self.client.get(f"/api/datasets/{dataset['id']}").json()

    def delete(self, dataset, part=""):
        return self.client.delete(f"/api/datasets/{dataset['id']}{part}")

    def settled(self, response):
        assert response.status_code < 300, response.content
        self.work_off()
        return self.get(response.json())


@pytest.fixture
def api(local_client, work_off, settings, tmp_path):
    settings.THUDS_HOME, settings.FILE_UPLOAD_TEMP_DIR = tmp_path, tmp_path / "tmp"
    settings.FILE_UPLOAD_TEMP_DIR.mkdir()
    return Api(local_client, work_off)


@pytest.fixture
def on_disk(tmp_path):
    """A function that gives every stored file's content."""
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
