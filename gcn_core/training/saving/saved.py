"""Opening a saved run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, Any
from warnings import warn

from gcn_core.models.own import missing
from gcn_core.settings.config import Config
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.system.archive import PathLike, unpacking
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.calibration import Calibration
from gcn_core.tasks.terms import Rule
from gcn_core.training.backends import learner_for
from gcn_core.training.final import Bag, Final
from gcn_core.training.inputs import Inputs
from gcn_core.training.predictor import Member
from gcn_core.training.run import Run
from gcn_core.training.saving.run_file import VERSION, Fold, reading
from gcn_core.training.setup import Setup


def open_run(source: PathLike | IO[bytes], model: Any = None) -> Run:
    """Read what ``Run.save`` wrote. A run of your own layer needs that as ``model`` again."""
    return open_with(source, lambda saved: model, required=model is not None)


def open_with(
    source: PathLike | IO[bytes], layer_for: Callable[[OwnLayer], Any], required: bool = False
) -> Run:
    with reading(source) as (header, graph, inputs, folds, chosen, refits):
        config = Config.from_key(header["config"])
        if isinstance(saved := config.model, OwnLayer):
            config = config.but(model=_given_again(saved, layer_for(saved)))
        elif required:
            raise InputError(f"This run's model is {saved}, which is built in. Leave out model.")
        tasks = (task_named(config.task)(graph, config, fold.split) for fold in folds)
        setups = (Setup(graph, config, inputs, task, task.outputs) for task in tasks)
        try:
            run = restored(setups, folds)
        except RuntimeError as error:
            if config.model == saved:
                raise
            raise InputError(f"The weights of {saved} do not fit this layer. {error}") from error
        if config.model != saved:
            warn(f"This is not quite the code of {saved}, so scores may differ.", stacklevel=3)
        rule = Rule(header["rule"]["threshold"] if "rule" in header else None, _is_early(header))
        run = replace(run, rule=rule, chosen=chosen)
        run = replace(run, threads=header["threads"], tuned=tuple(header["tuned"]))
        return replace(run, refitted=_final(run, header["final"], iter(refits))) if refits else run


def _final(run: Run, about: dict[str, Any], refits: Iterator[tuple[Inputs, Fold]]) -> Final:
    def bag(saved: dict[str, Any]) -> Bag:
        config, members = Config.from_key(saved["config"], run.config.model), []
        for inputs, fold in islice(refits, saved["members"]):
            task = replace(run.task, config=config).with_split(fold.split)
            setup = Setup(task.graph, config, inputs, task, task.outputs)
            members.append(Member(setup, learner_for(setup).restore(setup, fold.weights)))
        return Bag(tuple(members), saved["share"], Calibration(*saved["calibration"]))

    bags, calibration = tuple(map(bag, about["bags"])), Calibration(*about["calibration"])
    return Final(run.predictor, bags, calibration, Rule(about["threshold"]), about["coverage"])


def _is_early(header: dict[str, Any]) -> bool:
    """Also if it was opened and saved again since."""
    return header["version"] < 3 or bool(header["rule"].get("early_format"))


def _given_again(saved: OwnLayer, given: Any) -> OwnLayer:
    if given is None:
        raise InputError(missing(saved))
    layer = OwnLayer.of(given)
    return OwnLayer(str(saved), layer.digest, layer.make) if layer.digest == saved.digest else layer


def restored(setups: Iterable[Setup], folds: Iterable[Fold]) -> Run:
    """The run that ``stored_folds`` were taken from."""
    runs = []
    for setup, fold in zip(setups, folds, strict=True):
        weights = learner_for(setup).restore(setup, fold.weights)
        runs.append(Run(setup, fold.epochs, fold.epoch, weights, weights, fold.stopped))
    *earlier, last = runs
    return replace(last, earlier_folds=tuple(earlier))


def read_header(source: PathLike) -> dict[str, Any]:
    """A saved run's settings and scores, without reading its graph or weights."""
    with unpacking(source, "run", VERSION) as (header, _):
        return header
