"""The library in a real Jupyter kernel, which DuckDB treats differently from a script."""

from jupyter_client.manager import start_new_kernel

CELL = """
import sys
sys.modules["ipywidgets"] = None  # as if it were not installed
import miner
miner.mine({path!r}, k=1)
"""


def test_a_file_is_mined_and_shown_as_a_table(tmp_path):
    (path := tmp_path / "orders.csv").write_text("order,item,value\n1,tea,13\n1,mug,18\n2,tea,6.5\n")
    manager, client = start_new_kernel()
    outputs = []
    try:
        reply = client.execute_interactive(CELL.format(path=str(path)), timeout=300, output_hook=outputs.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
    [shown] = [each["content"]["data"] for each in outputs if each["msg_type"] == "execute_result"]
    assert "mug" in shown["text/html"]
