"""Finding plugins by entry point, and components by name."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import EntryPoint
from itertools import chain, product
from math import prod
from typing import Any

import pluggy

from metaselect import limits
from metaselect.errors import InputError, describe, listing, suggestion
from metaselect.registry import hooks
from metaselect.registry.choice import Choice, Owner
from metaselect.registry.components import Component, Measure, MetaLearner

BY_HAND = Owner("(registered in Python)", "")


class Catalogue:
    """The components of a set of plugins. A kind's hook runs when that kind is first asked for."""

    def __init__(self, entry_points: Iterable[EntryPoint]) -> None:
        self.faults: list[str] = []
        """What went wrong with plugins, one line each."""
        self._manager = pluggy.PluginManager("metaselect")
        self._manager.add_hookspecs(hooks)
        self._lock = threading.RLock()
        self._owners: dict[str, Owner] = {}
        self._entries: dict[type[Component], list[Choice[Any]]] = {}
        # pluggy's own loader gives up at the first plugin that fails, and skips a repeated entry-point name.
        for entry_point in entry_points:
            self._load(entry_point)

    def _load(self, entry_point: EntryPoint) -> None:
        dist = entry_point.dist
        owner = Owner(dist.name if dist else entry_point.module, dist.version if dist else "", entry_point.module)
        name = f"{owner.package}:{entry_point.name}"
        try:
            self._manager.register(plugin := entry_point.load(), name)
            self._manager.check_pending()
            if not self._manager.get_hookcallers(plugin):
                raise InputError("It has no hook. Put @metaselect.hookimpl above each register_ function.")
        except (Exception, SystemExit) as error:
            if self._manager.has_plugin(name):
                self._manager.unregister(name=name)
            self._report(f"The plugin {entry_point.value!r} of {owner} failed to load: {describe(error)}")
        else:
            self._owners[name] = owner

    def _report(self, fault: str) -> None:
        self.faults.append(fault)
        logging.getLogger("metaselect").warning(fault)

    def entries[C: Component](self, kind: type[C]) -> list[Choice[C]]:
        """Every component of one kind, with default parameters."""
        with self._lock:  # Another thread must not see the list while the hooks are still filling it.
            if kind not in self._entries:
                entries = self._entries[kind] = []
                for hook in getattr(self._manager.hook, hooks.HOOKS[kind]).get_hookimpls():
                    entries += self._call(hook, kind)
                for key, count in Counter(_key(kind, entry.label) for entry in entries).items():
                    if count > 1:
                        self._report(_clash([entry for entry in entries if _key(kind, entry.label) == key]))
            return self._entries[kind]

    def _call[C: Component](self, hook: pluggy.HookImpl, kind: type[C]) -> list[Choice[C]]:
        owner = self._owners[hook.plugin_name]
        found: list[Any] = []
        try:
            hook.function(found.append)
            if strangers := [component for component in found if not isinstance(component, kind)]:
                raise TypeError(f"expected a metaselect.{kind.__name__}, got a {type(strangers[0]).__name__}")
        except (Exception, SystemExit) as error:
            self._report(f"{hooks.HOOKS[kind]} of {owner} failed: {describe(error)}")
            return []
        return [Choice(component, owner, component.name) for component in found]

    def add(self, component: Component) -> None:
        """Register a component without a package. Registering its name again replaces it, as a notebook needs."""
        kind = next((kind for kind in hooks.HOOKS if isinstance(component, kind)), None)
        if kind is None:
            raise InputError("Register a metaselect.Measure, Transformation, Classifier or MetaLearner.")
        entries, entry = self.entries(kind), Choice(component, BY_HAND, component.name)
        namesakes = self._named(kind, component.name)
        if packaged := [other for other in namesakes if other.owner != BY_HAND]:
            raise InputError(f"The {kind.kind} {component.name!r} belongs to {packaged[0].owner}. Choose another name.")
        entries[:] = [other for other in entries if other not in namesakes] + [entry]

    def _named[C: Component](self, kind: type[C], name: str) -> list[Choice[C]]:
        package, _, bare = name.rpartition(":")
        key = _key(kind, bare.strip())
        return [
            entry
            for entry in self.entries(kind)
            if _key(kind, entry.label) == key and package in ("", entry.owner.package)
        ]

    def choose[C: Component](self, kind: type[C], wanted: str | Mapping[str, Any] | Choice[C]) -> Choice[C]:
        """Look up a name, or a mapping with `name` and perhaps `params` and `label`."""
        if isinstance(wanted, Choice):
            return wanted
        request: Mapping[str, Any] = {"name": wanted} if isinstance(wanted, str) else wanted
        if (
            not isinstance(request, Mapping)
            or "name" not in request
            or set(request) - {"name", "params", "label", "measures"}
        ):
            raise InputError(f"Give a {kind.kind} by name, or as a mapping of name, params and label: {wanted!r}.")
        name, params = request["name"], request.get("params") or {}
        found = self._named(kind, name)
        if not found:
            advice = suggestion(name, [*(entry.label for entry in self.entries(kind)), *self.families(kind)])
            raise InputError(" ".join([f"There is no {kind.kind} {name!r}.", advice, *self.faults]))
        if len(found) > 1:
            raise InputError(_clash(found))
        settings = ", ".join(f"{key}={value}" for key, value in params.items())
        label = request.get("label") or (f"{found[0].label}({settings})" if params else found[0].label)
        measures = request.get("measures") or ()
        measures = tuple(map(str.strip, measures.split(",") if isinstance(measures, str) else measures))
        if measures and kind is not MetaLearner:
            raise InputError(f"Only a meta-learner takes 'measures', and {name!r} is a {kind.kind}.")
        label += f" on {', '.join(measures)}" if measures and not request.get("label") else ""
        return replace(found[0], params=dict(params), label=label, measures=measures)

    def families[C: Component](self, kind: type[C]) -> dict[str, list[Choice[C]]]:
        """The names that stand for several components: 'all', and each family of measures."""
        found = {"all": list(self.entries(kind))}
        for entry in found["all"]:
            if isinstance(entry.component, Measure):
                found.setdefault(entry.component.family.casefold(), []).append(entry)
        return found

    def family[C: Component](self, kind: type[C], wanted: Any) -> list[Choice[C]] | None:
        """The components that a request stands for, if it is the bare name of a family and of no component."""
        if isinstance(wanted, Mapping) and not (wanted.get("params") or wanted.get("label")):
            wanted = wanted.get("name")
        if not isinstance(wanted, str) or self._named(kind, wanted):
            return None
        return self.families(kind).get(wanted.strip().casefold())

    def choose_all[C: Component](self, kind: type[C], wanted: Iterable[Any] | str | None) -> list[Choice[C]]:
        """Look up a list of names, mappings and families. None means the defaults."""
        if wanted is None:
            return [entry for entry in self.entries(kind) if entry.component.default]
        choices: list[Choice[C]] = []
        from_families: list[Choice[C]] = []
        for item in chain.from_iterable(
            map(settings_of_grid, wanted.split(",") if isinstance(wanted, str) else wanted)
        ):
            if (members := self.family(kind, item)) is not None:
                from_families += members
                choices += [member for member in members if member not in choices]
            elif (choice := self.choose(kind, item)) not in from_families:
                choices.append(choice)
        if not choices:
            raise InputError(f"Name at least one {kind.kind}.")
        if repeated := [label for label, count in Counter(choice.label for choice in choices).items() if count > 1]:
            raise InputError(f"The {kind.kind} {listing(repeated)} is listed twice. Remove one, or give each a label.")
        return choices


def settings_of_grid(request: Any) -> list[Any]:
    """A request for each combination of the values in its `grid`, or the request alone if it has none."""
    if not isinstance(request, Mapping) or "grid" not in request:
        return [request]
    plain = {key: value for key, value in request.items() if key != "grid"}
    if not (grid := request["grid"]):
        return [plain]
    if not isinstance(grid, Mapping) or not all(isinstance(each, list | tuple) and each for each in grid.values()):
        raise InputError(f"A grid gives each parameter a list of values, as in {{C: [1, 10]}}, not {grid!r}.")
    limits.GRID.check(prod(map(len, grid.values())), "The grid")
    requests = []
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        spelt = ", ".join(f"{key}={value}" for key, value in point.items())
        label = plain.get("label") and f"{plain['label']}({spelt})"
        requests.append(plain | {"params": {**(plain.get("params") or {}), **point}, "label": label})
    return requests


def _key(kind: type[Component], name: str) -> str:
    return name.casefold() if kind is Measure else name


def _clash(entries: list[Choice[Any]]) -> str:
    first, owners = entries[0], " and ".join(str(entry.owner) for entry in entries)
    return (
        f"The {first.component.kind} {first.label!r} is registered by both {owners}. "
        f"Write '{first.owner.package}:{first.label}' to choose one, or uninstall the other."
    )
