import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_the_code_the_templates_and_the_static_files(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)

    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    for folder, prefix in {"miner": "", "thudsweb": "", "templates": "thudsweb/", "static": "thudsweb/"}.items():
        files = [path for path in (ROOT / folder).rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
        assert files
        assert {prefix + path.relative_to(ROOT).as_posix() for path in files} <= packed
