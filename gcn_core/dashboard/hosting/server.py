"""What the server's process sets up once, for all visitors."""

import logging
import os
from urllib.parse import urlsplit

import streamlit as st
import torch
from threadpoolctl import threadpool_limits

from gcn_core.dashboard.hosting import storage
from gcn_core.dashboard.hosting.queue import Queue
from gcn_core.loading.limits import LIMITS, SHARED_LIMITS
from gcn_core.settings import serving
from gcn_core.system import machine
from gcn_core.trials.workers import Workers

MOST_SEATS = 4
"""Jobs are threads, and more than this would mostly wait for the interpreter's lock."""


def prepare() -> None:
    _share_the_cores()
    if serving.shared():
        LIMITS.update(SHARED_LIMITS)
    _tidy()


def workers() -> Workers:
    """Where sweeps and searches run. On a shared server each has one seat, like any job."""
    return Workers(serving.scheduler(), cores=1 if serving.shared() else None)


def exposed() -> bool:
    """Whether an app meant for one person can be reached by others, directly or by a proxy."""
    headers = st.context.headers
    host = urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
    proxied = "X-Forwarded-For" in headers or not serving.is_loopback(host)
    listening = not serving.is_loopback(st.get_option("server.address"))
    return not serving.shared() and (listening or proxied)


def opens_paths() -> bool:
    return not (serving.shared() or exposed())


def warn_if_exposed() -> None:
    if exposed():
        _warn_the_terminal()
        st.warning(serving.EXPOSED.replace("gcn-lab app --shared", "`gcn-lab app --shared`"))


@st.cache_resource(show_spinner=False)
def queue() -> Queue:
    return Queue(seats=min(max(machine.cores() - 1, 1), MOST_SEATS))


@st.cache_resource(show_spinner=False)
def _share_the_cores() -> None:
    """Leave a core to UMAP and the browser: parallel sums stall whenever one thread must wait."""
    threadpool_limits(1, "blas")
    if serving.shared():
        torch.set_num_threads(1)  # The cores go to different visitors.
    elif "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(min(torch.get_num_threads(), machine.cores()) - 1, 1))


@st.cache_resource(show_spinner=False, ttl="1h")
def _tidy() -> None:
    storage.tidy()


@st.cache_resource(show_spinner=False)
def _warn_the_terminal() -> None:
    logging.getLogger(__name__).warning(serving.EXPOSED)
