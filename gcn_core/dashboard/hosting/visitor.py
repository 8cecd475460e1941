"""Who is at the other end: the app's one owner, or on a shared server one of many."""

import hashlib
import json
import logging
import re
import secrets

import streamlit as st

from gcn_core.dashboard.hosting.storage import KEPT_DAYS
from gcn_core.settings import serving
from gcn_core.system.errors import InputError

COOKIE = "gcn_lab_visitor"
OWNER = ""
"""The key of the one person who uses an app that is not shared."""


def identify() -> str:
    """The visitor's key: a hash, so it is safe as a folder's name and gives no token away."""
    if not serving.shared():
        return OWNER
    identity = [st.user.get("iss"), st.user["sub"]] if has_login() else _token()
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def has_login() -> bool:
    """Streamlit sets the attribute, to true or false, only where a provider is configured."""
    return serving.shared() and "is_logged_in" in st.user


def admit() -> None:
    """On a shared server, stop at the login if there is one, and otherwise renew the cookie."""
    if serving.shared():
        try:
            serving.check_secrets(st.get_option("secrets.files"))
        except InputError as error:
            logging.getLogger(__name__).error("%s", error)
            st.error("This server's login is broken, so it admits nobody. Its log says why.")
            st.stop()
    if has_login():
        if not st.user["is_logged_in"]:
            st.header("GCN Depth Lab", anchor=False)
            st.markdown("Log in, so that your uploads and runs stay yours.")
            st.button("Log in", on_click=st.login, type="primary")
            st.stop()
    elif serving.shared():
        # Streamlit reads cookies but cannot set them, so the page does.
        cookie = f"{COOKIE}={_token()}; Path=/; Max-Age={KEPT_DAYS * 86_400}; SameSite=Lax"
        script = f"document.cookie = '{cookie}' + (location.protocol == 'https:' ? '; Secure' : '')"
        st.html(f"<script class='unseen'>{script}</script>", unsafe_allow_javascript=True)


def _token() -> str:
    if "token" not in st.session_state:
        sent = st.context.cookies.get(COOKIE, "")
        valid = re.fullmatch(r"[0-9a-f]{64}", sent)
        st.session_state["token"] = sent if valid else secrets.token_hex(32)
    return st.session_state["token"]
