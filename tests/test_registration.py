import os
import subprocess
import sys


def test_mmengine_imports_while_another_process_writes_yapfs_cache(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", "import yapf"], env=environment, check=True)
    (grammar,) = tmp_path.rglob("PatternGrammar*.pickle")
    grammar.write_bytes(b"")
    script = (
        "import os, mmpose_semi, mmengine; print(os.environ['XDG_CACHE_HOME'], mmengine.Config({'a': 1}).pretty_text)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split() == [str(tmp_path), "a", "=", "1"]
