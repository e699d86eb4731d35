"""MLflow's web interface, on this machine only."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from metaselect.errors import InputError
from metaselect.experiment.tracking import Tracker

HOST = "127.0.0.1"


def serve(output: Path, port: int | None, announce: Callable[[str], None]) -> None:
    """Run until interrupted. If the runs are on a server already, only announce its link."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not (output / "mlflow.db").exists():
        raise InputError(f"There are no runs in {output}. Run a spec first, or name the folder with --output.")
    tracker = Tracker(output)
    if tracker.uri.startswith("http"):
        announce(tracker.link(tracker.uri))
        return
    port = _free_port(port)
    # One worker and no job runners: MLflow's defaults take gigabytes and most of a minute to start.
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--no-serve-artifacts", "--default-artifact-root", (output.resolve() / "artifacts").as_uri()]
    command += ["--uvicorn-opts", "--log-level warning"]
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_BACKEND_STORE_URI": tracker.uri}
    # The server warns of many things that do not concern a local store, so its output is shown only if it fails.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log) as server,
    ):
        try:
            while not _listening(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise InputError(f"MLflow's server stopped while starting. It said:\n{log.read()[-2000:]}")
                time.sleep(0.2)
            announce(tracker.link(f"http://{HOST}:{port}"))
            server.wait()
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else range(5000, 5100):
        try:
            socket.create_server((HOST, port)).close()
        except OSError:
            continue
        return port
    raise InputError(f"Port {wanted or 5000} is in use. Choose another with --port.")
