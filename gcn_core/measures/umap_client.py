"""Start the process that fits UMAP layouts, ask it for them, and replace it if it dies."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import gcn_core
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats

ATTEMPTS = 3
_GONE = (EOFError, OSError, pickle.UnpicklingError)


class WorkerLost(Exception):
    """The worker died. Another is starting."""


class UmapWorker:
    def __init__(self) -> None:
        self.ready = threading.Event()
        self.failed = False
        """Whether workers keep dying before they are ready, so that another is pointless."""
        self._closed = False
        self._caller = threading.local()
        self._lock = threading.Lock()
        self._start()
        atexit.register(self.close)

    def fit(self, h: Floats, start: Floats | None, refine: bool) -> Floats:
        """``umap_layout``, in the worker. Callers take turns."""
        with self._lock:
            if not self.ready.is_set():
                raise WorkerLost
            assert self.process.stdin
            try:
                self.process.stdin.write(pickle.dumps((h, start, refine)))
                self.process.stdin.flush()
                return self._reply()
            except _GONE as error:
                self._stop()
                self._start()
                # Layers that kill each new worker must not take UMAP from everybody else.
                self._caller.losses = getattr(self._caller, "losses", 0) + 1
                if self._caller.losses >= ATTEMPTS:
                    raise InputError("UMAP keeps failing on these layers.") from error
                raise WorkerLost from error
            except KeyboardInterrupt:  # Its reply would be taken for that of the next request.
                self._stop()
                self._start()
                raise

    def fit_when_ready(self, h: Floats, start: Floats | None, refine: bool) -> Floats:
        while not self.failed:
            if self.ready.wait(0.1):
                with suppress(WorkerLost):
                    return self.fit(h, start, refine)
        raise InputError("UMAP could not start. The error output above says why.")

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        self.ready.clear()
        self.process.kill()
        self.process.wait()

    def _start(self, attempt: int = 1) -> None:
        one_thread = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
        # multiprocessing would run the Streamlit script again in the child.
        self.process = subprocess.Popen(
            [sys.executable, "-m", "gcn_core.measures.umap_worker", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(gcn_core.__file__).parents[1],
            env=os.environ | dict.fromkeys(one_thread, "1"),
            process_group=0,  # Ctrl-C is for the parent, which then ends the worker.
        )
        threading.Thread(target=self._await_first_reply, args=(attempt,), daemon=True).start()

    def _await_first_reply(self, attempt: int) -> None:
        with suppress(*_GONE):
            self._reply()
            self.ready.set()
            return
        self._stop()
        self.failed = self._closed or attempt == ATTEMPTS
        if not self.failed:
            self._start(attempt + 1)

    def _reply(self) -> Floats:
        assert self.process.stdout
        return pickle.load(self.process.stdout)


_shared: UmapWorker | None = None
_shared_lock = threading.Lock()


def shared_worker() -> UmapWorker:
    """The one of this process, which starts when it is first asked for."""
    global _shared
    with _shared_lock:
        _shared = _shared or UmapWorker()
        return _shared
