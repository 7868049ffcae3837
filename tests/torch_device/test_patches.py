"""The table of patches is complete, and the docs show it. Run this module to update them."""

import re
from importlib.util import find_spec
from pkgutil import resolve_name

from lazytensor.torch.patches import table
from tests.front_ends import ROOT, run_source

PAGE = ROOT / "docs" / "patches.md"
LISTING = re.compile(r"(?<=test_patches -->\n).*?(?=<!-- End)", re.DOTALL)

# Prints what the import changed without an entry, and each entry that changed nothing.
UNLISTED = """
import inspect, sys
from pkgutil import resolve_name

# The import would load these, and so add them to their parents.
import torch, torch._decomp, torch.utils.backend_registration

def namespaces():
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "torch" and inspect.ismodule(module):
            yield module
            for each in list(vars(module).values()):
                if issubclass(type(each), type) and str(each.__module__).startswith("torch"):
                    yield each

before = {owner: dict(vars(owner)) for owner in namespaces()}
from lazytensor.torch.patches import table

def is_changed(old, new, name):
    if name in old:
        return name not in new or old[name] is not new[name]
    # PyTorch adds members named after the device, and a submodule when it is imported.
    return not name.lower().endswith("lazytensor") and not inspect.ismodule(new[name])

# PyTorch itself gives these the device's name. It also fills `torch.ops` as ops are looked up.
renamed = torch.autograd.DeviceType, torch.profiler.ProfilerActivity
changed = {
    (owner, name)
    for owner, old in before.items()
    for name in old.keys() | vars(owner).keys()
    if not isinstance(owner, (torch._ops._Ops, torch._ops._OpNamespace)) and owner not in renamed
    if is_changed(old, vars(owner), name)
}
targets = [each.target for patches in table.PATCHES.values() for each in patches]
unloaded = {each.partition(":")[0] for each in targets if ":" in each} - sys.modules.keys()
listed = {
    (resolve_name(owner), name)
    for patches in table.PATCHES.values()
    for how, target, _, when in patches
    if how in (table.wrap, table.assign) and target.partition(":")[0] not in unloaded
    if target.startswith("torch.") and (not when or table.CONDITIONS[when]())
    for owner, _, name in [target.replace(":", ".").rpartition(".")]
}
# Registering the device sets this, and its entry sets it back.
listed.remove((torch.utils.backend_registration, "_privateuse1_backend_name"))
assert torch.utils.backend_registration._privateuse1_backend_name == "privateuseone"
changed.discard((torch.utils.backend_registration, "_privateuse1_backend_name"))
# The counter that numbers the handles of hooks.
changed.discard((torch.utils.hooks.RemovableHandle, "next_id"))
# Python's note of the warning that overriding a CPU kernel gives, which is silenced.
changed.discard((torch.library, "__warningregistry__"))
for owner, name in changed ^ listed:
    print(owner, name)
"""


def listing():
    lines = ["", "| Changed | Effect and reason |", "| --- | --- |"]
    for reason, patches in table.PATCHES.items():
        names = [f"`{each.target}`" + (each.when and f" ({each.when})") for each in patches]
        lines.append(f"| {'<br>'.join(names)} | {reason} |")
    return "\n".join(lines) + "\n\n"


def test_the_import_changes_what_the_table_lists_and_nothing_else():
    assert run_source(UNLISTED).stdout == ""


def test_each_entry_for_another_library_finds_its_target():
    for patches in table.PATCHES.values():
        for how, target, _, when in patches:
            module, is_deferred, _ = target.partition(":")
            is_installed = is_deferred and find_spec(module.partition(".")[0])
            if is_installed and how is table.wrap and not when:
                assert hasattr(resolve_name(target), "__wrapped__"), target


def test_the_docs_show_the_table():
    assert LISTING.findall(PAGE.read_text()) == [listing()], f"run: python -m {__name__}"


if __name__ == "__main__":
    PAGE.write_text(LISTING.sub(lambda _: listing(), PAGE.read_text()))
