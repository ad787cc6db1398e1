import os
import subprocess
import sys

from huggingface_hub.constants import HF_HOME

EMBED = "from bookside_embedder.local_models import Encoder; Encoder().embed('lidar')"


def test_running_a_model_makes_no_device_id_for_telemetry(tmp_path):
    env = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
    env |= {"HOME": str(tmp_path), "HF_HOME": HF_HOME}
    subprocess.run([sys.executable, "-c", EMBED], env=env, check=True)
    assert not list(tmp_path.rglob("*"))
