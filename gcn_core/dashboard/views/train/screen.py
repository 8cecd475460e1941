"""The run as it trains: what happened, the stage and the score."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from gcn_core.dashboard.runtime import depth_curves, navigation, panel
from gcn_core.dashboard.runtime.display import message
from gcn_core.dashboard.runtime.frames import Frame, linear_frames, still
from gcn_core.dashboard.runtime.jobs import Job, Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import Training, baseline_work, model_work
from gcn_core.dashboard.runtime.widgets import mirror
from gcn_core.dashboard.views import layers
from gcn_core.dashboard.views.train import pin, score, selection
from gcn_core.settings.config import Config, applies
from gcn_core.training.run import Run
from gcn_core.values.progress import Progress

SLOW_MOTION = 0.15
"""Seconds an epoch. A small model is otherwise done before the second frame."""
CHART = 340
"""The height in pixels of the depth chart."""
HINT = "Try this: press **Play**, then drag **Depth** to 32 and see whether the cloud shrinks."


@dataclass(frozen=True)
class Live:
    """The jobs behind the page. A model without layers has no pictures."""

    training: Job[Training]
    baseline: Job[Run] | None
    pictures: layers.Pictures | None
    curve: Job[Progress] | None

    @property
    def run(self) -> Run | None:
        """The run so far, once it has a score."""
        latest = self.training.latest
        return latest.run if latest and latest.run.epochs else None

    @property
    def baseline_run(self) -> Run | None:
        return self.baseline.result if self.baseline else None

    @property
    def measured(self) -> Run | None:
        """The finished run, once its layers have been measured."""
        done = self.training.result
        return done.run if done and (not self.pictures or self.pictures.linear.finished) else None


def start(session: Session) -> Live:
    jobs, every = session.jobs, session.choices.layers == "all"
    training, pictures = jobs.ensure(model_work(session)), None
    training.delay = SLOW_MOTION if st.session_state.get("slow") else 0
    if session.model.layered:
        work = _frames(training, every, session.choices.epoch)
        pictures = layers.Pictures.of(session, work)
        if not jobs.queue:  # The first frame then goes out with this rerun, not the next poll.
            pictures.linear.wait_for_value(0.6)
    baseline, curve = jobs.ensure(baseline_work(session)) if session.trains else None, None
    if session.trains and session.has_depth and session.choices.curve == "filled":
        curve = jobs.ensure(depth_curves.filling(session))
    else:
        jobs.drop("curve")
    return Live(training, baseline, pictures, curve)


def watch(session: Session, live: Live) -> None:
    if live.pictures:
        _with_layers(session, live, live.pictures)
        return

    def draw() -> None:
        _status(session, live)
        st.info(message(session.model.no_layers))
        if not live.training.error:
            _scores(session, live)
            if applies("epochs", vars(session.config)):
                score.curves(live.run, live.baseline_run)

    panel.poll(draw, live.training, live.baseline, live.curve)


def _with_layers(session: Session, live: Live, pictures: layers.Pictures) -> None:
    """Controls stand between the parts that are polled, since they must not be polled along."""
    pinned = pin.pinned(session)
    fitting = pin.umap_job(session)
    top = st.container()
    with st.container(key="sentence", horizontal=True, vertical_alignment="center"):
        words = st.container(horizontal=True, vertical_alignment="center")
        pin.button(session, pictures, _title(session))
    left, right = st.container(key="pinned_row" if pinned else "stage_row").columns([5, 2])
    place = left.container()
    with left.container(horizontal=True, vertical_alignment="center", key="stage_controls"):
        layers.switches(session)
        _scrubber(session, live)
    picked = selection.picked(session)
    marks, pick = selection.marks(session.graph, *picked), partial(selection.pick, session)
    with st.container(key="picked"):
        selection.listing(session, live.run if live.training.finished else None, *picked)
    names = ["Learning curves", "Cosines within one layer", "Panels to save"]
    curves, similarity, every = st.tabs(names, key="closer", on_change="rerun")

    def draw() -> None:
        selection.show_on_the_page()
        with top:
            _status(session, live)
            if error := pictures.linear.error:
                st.error(message(error))
            if error or live.training.error:
                return
        with words:
            _sentence(session, pictures)
        with place:
            now = layers.Act(
                f"Now: {_title(session)}", pictures.frame, session.graph, pictures.state
            )
            acts = [pinned.act(session, fitting), now] if pinned else [now]
            layers.perform(acts, pictures.sized, marks, pick)
        with right:
            _scores(session, live)
        if curves.open:
            with curves:
                score.curves(live.run, live.baseline_run)
        elif similarity.open:
            with similarity:
                layers.similarity(pictures.trace)
        else:
            with every:
                layers.every_panel(pictures, marks)

    panel.poll(
        draw, live.training, live.baseline, live.curve, pictures.linear, pictures.umap, fitting
    )


def _title(session: Session) -> str:
    return f"{score.recipe(session.config)}, depth {session.config.depth}"


def _frames(training: Job[Training], every: bool, epoch: int | None) -> Work[Frame]:
    if epoch is None or training.running or training.latest is None:
        return Work("layers", (training.number, every), partial(linear_frames, training, every))
    then = training.latest.at(epoch)
    key = (training.number, every, then.epoch)
    return Work("layers", key, partial(still, lambda: then.trace, every))


def _scrubber(session: Session, live: Live) -> None:
    """While the model trains there is no past to replay yet, so its pace can be set instead."""
    training = live.training.latest
    if live.training.running or not (training and training.past):
        st.toggle("Slow motion", key="slow", persist_state="session")
        return
    run, chosen = training.run, session.choices.epoch
    usual = run.epoch if live.training.finished else len(run.epochs) - 1
    kept = sorted({usual, *(then.epoch for then in training.past)})
    if len(kept) < 2:
        return
    now = usual if chosen is None else training.at(chosen).epoch
    now = now if now in kept else usual

    def moved(epoch: int) -> None:
        session.choose(epoch=None if epoch == usual else epoch)

    # Streamlit keeps a widget's functions for as long as the tab lives, so none may hold a job.
    best = usual if live.training.finished else None

    def name(epoch: int) -> str:
        return f"epoch {epoch} (best)" if epoch == best else f"epoch {epoch}"

    common = mirror(f"epoch_{live.training.number}", now, moved)
    with st.container(key="scrubber", horizontal=True, vertical_alignment="center"):
        st.caption("Replay", width="content")
        st.select_slider("Replay", kept, now, name, label_visibility="collapsed", **common)


def _status(session: Session, live: Live) -> None:
    training, run = live.training, live.run
    with st.container(key="status"):
        if not (session.trains or training.error):
            why = session.graph.refusal or "This graph has no labels."
            st.info(message(f"{why} Its untrained layers are shown. The label is set on Data."))
        elif run and training.finished:
            with st.container(horizontal=True, vertical_alignment="center"):
                took = f"Done in {training.seconds:.2f} s. " if training.title else ""
                ended = "Training broke off: the values overflowed. " if run.stopped else took
                st.caption(ended + score.outcome(run))
                if st.button("Train again"):
                    session.choose(epoch=None)
                    session.jobs.restart(model_work(session))
                    st.rerun()
        else:
            panel.status(session.jobs, model_work(session), training, pausable=True)


def _sentence(session: Session, pictures: layers.Pictures) -> None:
    """What the layers show and, if they collapsed, the way to the cause."""
    trace = pictures.trace
    with st.container():
        layers.sentence(trace)
        if session.config.depth == Config.depth and not pin.pinned(session):
            st.caption(HINT)
    collapsed = trace and pictures.linear.finished and trace.layers["collapsed"].any()
    if collapsed and session.trains and session.diagnosable:
        st.page_link(navigation.page("diagnose"), label=":primary[**Find out why →**]")


def _scores(session: Session, live: Live) -> None:
    if not session.trains:
        return
    epoch, training = session.choices.epoch, live.training
    replayed = None
    if epoch is not None and training.latest and not training.running:
        replayed = training.latest.at(epoch).epoch
    with st.container(key="score"):
        if run := live.run:
            score.headline(run, live.baseline_run, training.finished, replayed)
    if not session.has_depth:
        return
    score.by_depth(session, live.run, live.baseline_run, CHART)
    with st.container(key="fill"):
        if live.curve:
            panel.status(session.jobs, depth_curves.filling(session), live.curve)
        elif depth_curves.lacking(session) and st.button("Fill in this curve"):
            session.choose(curve="filled")
            st.rerun()
