"""Tells mkdocstrings which names a lazy_loader stub exports, and shows each object once."""

import griffe


class LazyExports(griffe.Extension):
    def on_package(self, *, pkg, **_):
        top = {member.final_target.path for member in _stubbed(pkg)}
        for member in _stubbed(pkg):
            member.public = True
        for part in ("irt", "neural", "structure", "models.statistics"):
            module = pkg[part]
            exported = _stubbed(module) or [module[name] for name in module.exports]
            for member in exported:
                member.public = member.final_target.path not in top


def _stubbed(module):
    return [member for member in module.members.values() if member.is_alias and not member.runtime]
