"""A table with a column of SMILES strings, as a collection of graphs. RDKit is an extra."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from gcn_core.loading import names
from gcn_core.loading.assemble.attributes import describe_nodes
from gcn_core.loading.assemble.signal import check_signal
from gcn_core.loading.assemble.target import labelled
from gcn_core.loading.blueprint import Listing, NodeField, NodePlan
from gcn_core.loading.ids import TEXT, as_index, of_integers, prefixed, repeated, whole
from gcn_core.loading.infer.columns import with_features, with_target
from gcn_core.loading.infer.roles import ignored, settle
from gcn_core.loading.infer.schema import schema_of_nodes
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import Notes, quoted
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import Column, Table
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints, compact
from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, with_rows
from gcn_core.values.schema import Schema

SCAFFOLD = "scaffold"
BONDS = ("single", "double", "triple", "aromatic", "other")
FINGERPRINT, FINGERPRINT_BITS = "morgan_", 1024
LONGEST = 2000
"""Characters of one string."""
_ATOM_COLUMNS = {
    "element": "GetSymbol",
    "hybridisation": "GetHybridization",
    "bonds": "GetDegree",
    "hydrogens": "GetTotalNumHs",
    "charge": "GetFormalCharge",
    "aromatic": "GetIsAromatic",
    "in a ring": "IsInRing",
}
_SURFACES = ("SlogP_VSA_", "SMR_VSA_", "PEOE_VSA_")


def read_molecules(table: Table, options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    if options.task not in (None, "graph"):
        raise InputError("With --smiles, the task is to label whole molecules. Leave out --task.")
    notes.use("task", "missing")
    wanted = options.smiles or schema.smiles
    smiles = str(settle("smiles", wanted, (None, ""), list(table.cells), table.name, notes))
    key = _id_column(table.without(smiles), options, schema, notes)
    ids = whole(table[key].text) if key else of_integers(np.arange(len(table)) + 1)
    rows, molecules = _parsed(table[smiles], notes)
    table, ids = table.without(smiles, key, names.INDEX).take(rows), ids.take(rows)
    if options.split_by == SCAFFOLD and not names.among(SCAFFOLD, table.cells):
        table = table.with_cells({SCAFFOLD: pa.array(map(_scaffold, molecules), TEXT)})
    graph, atoms = _atoms_and_bonds(molecules, ids)

    listing = Listing(table, ids, about="graph")
    fields = {name: NodeField(listing, table[name]) for name in table.cells}
    columns = {name: field.column for name, field in fields.items()}
    plan = NodePlan(listings=(listing, atoms), ignore=options.ignore or "")
    plan, columns = with_target(plan, fields, columns, table.name, options, notes)
    fields = {name: fields[name] for name in columns if name not in ignored(options, columns)}
    plan = with_features(plan, fields, table.name, options, notes, schema)
    own = schema_of_nodes(plan, options, set())
    assert isinstance(atoms.content, Table)
    for name, cells in atoms.content.cells.items():
        kind: Any = "category" if cells.type == TEXT else "number"
        plan = replace(plan, fields=(*plan.fields, NodeField(atoms, atoms.content[name], kind)))
    at = {listing: np.asarray(graph.graph_of), atoms: np.arange(len(atoms.ids))}
    graph = describe_nodes(labelled(graph, plan, at, notes), plan, at, notes)
    check_signal(graph, "graph", notes)
    schema = replace(own, roles={"id": key or ""}, smiles=smiles)
    return replace(graph, descriptors=_descriptors(molecules), schema=schema)


def _id_column(table: Table, options: ReadOptions, schema: Schema, notes: Notes) -> str | None:
    named = (n for n in table.cells if names.is_identifier(n) or "name" in names.words(n))
    distinct = [name for name in named if len(table[name].sizes) == len(table)]
    distinct.sort(key=lambda name: (name != schema.roles.get("id"), name == names.INDEX))
    guess = (distinct[0], "it names each row") if distinct else (None, "the rows are numbered")
    key = settle("id", options.id, guess, list(table.cells), table.name, notes)
    if key:
        ids = table[key]
        ids.refuse(repeated(ids.text) | ids.blank, "is no distinct id. Set --id to ''.")
    return key


def _parsed(column: Column, notes: Notes) -> tuple[Ints, list[Any]]:
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise InputError('Molecules need RDKit. Install it with pip install ".[chem]".') from None

    def parse(text: str) -> Any:
        plausible = 0 < len(text) <= LONGEST and text.isascii()
        return Chem.MolFromSmiles(text) if plausible else None

    check_limit(column.table.name, column.series().str.len().sum() / 2, "nodes")
    with rdBase.BlockLogs():
        found = [parse(text) for text in column.text.to_pylist()]
    whole_ones = np.array([bool(one and one.GetNumAtoms()) for one in found])
    if not whole_ones.any():
        raise InputError(f"{column.cite(0)} is no SMILES string. Name their column with --smiles.")
    if len(bad := np.flatnonzero(~whole_ones)):
        notes.warn(
            f"{column.cite(int(bad[0]))} cannot be parsed as SMILES. Such rows ({len(bad):,} of "
            f"{len(found):,}) are left out; correct them to use them."
        )
        places = (f"{column.table.where(row)}: {quoted(column.text[row])}" for row in bad)
        notes.tally("Rows dropped for a string that is no molecule", bad, places)
    rows = np.flatnonzero(whole_ones)
    return rows, [found[row] for row in rows]


def _scaffold(molecule: Any) -> str:
    """Its rings and what links them (Bemis and Murcko)."""
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    return MurckoScaffoldSmiles(mol=molecule) or "no ring"


def _atoms_and_bonds(molecules: list[Any], ids: Any) -> tuple[Graph, Listing]:
    sizes = np.array([molecule.GetNumAtoms() for molecule in molecules])
    starts, graph_of = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    atoms = [atom for molecule in molecules for atom in molecule.GetAtoms()]
    columns = [
        (f"atom's {title}", [_plain(getattr(atom, getter)()) for atom in atoms])
        for title, getter in _ATOM_COLUMNS.items()
    ]
    codes = {name.upper(): code for code, name in enumerate(BONDS)}
    bonds = [
        (start + b.GetBeginAtomIdx(), start + b.GetEndAtomIdx(), codes.get(b.GetBondType().name, 4))
        for start, molecule in zip(starts, molecules, strict=True)
        for b in molecule.GetBonds()
    ]
    a, b, relation = np.array(bonds, np.int32).reshape(-1, 3).T
    atom_ids = prefixed(ids.take(graph_of), of_integers(np.arange(len(atoms)) - starts[graph_of]))
    graph = Graph("graph", as_index(atom_ids), np.zeros((2, 0), int), relations=BONDS)
    graph = replace(graph, graph_of=graph_of, graph_ids=as_index(ids))
    # A bond has no direction, so each is a row both ways.
    rows = EdgeTable(np.stack([np.r_[a, b], np.r_[b, a]]), relation=np.tile(relation, 2))
    return with_rows(graph, rows), Listing(Table.of("the atoms", columns), atom_ids)


def _plain(value: Any) -> str | int:
    return value if isinstance(value, str) else getattr(value, "name", int(value))


def _descriptors(molecules: list[Any]) -> Attributes:
    """RDKit's quick properties and surface areas, then counts of Morgan fingerprints."""
    from rdkit import rdBase
    from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

    properties = rdMolDescriptors.Properties()
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_BITS)
    values, counts = [], []
    with rdBase.BlockLogs():
        for molecule in molecules:
            areas = [getattr(rdMolDescriptors, name)(molecule) for name in _SURFACES]
            values.append(np.concatenate([list(properties.ComputeProperties(molecule)), *areas]))
            counts.append(sp.csr_array(morgan.GetCountFingerprintAsNumPy(molecule)[None]))
    titles = list(properties.GetPropertyNames())
    for name, own in zip(_SURFACES, areas, strict=True):
        titles += [f"{name}{k + 1}" for k in range(len(own))]
    titles += [f"{FINGERPRINT}{bit}" for bit in range(FINGERPRINT_BITS)]
    both = sp.hstack([sp.csr_array(np.nan_to_num(values, posinf=0, neginf=0)), sp.vstack(counts)])
    return Attributes(compact(sp.csr_array(both)), tuple(titles))
