"""An Ansible module that puts fabric-check into slurm.conf and plugstack.conf, or takes it out.

Each line that it writes ends in a comment that marks it. A line of the site's that it replaces stays above the new one,
commented out. So the files themselves say how to undo every edit.
"""

import glob
import os
import re
import shlex
import tempfile
from typing import Dict, List, NamedTuple, Optional

from ansible.module_utils.basic import AnsibleModule

ADDED = " # added for fabric-check"
REPLACED = "# before fabric-check: "
HOOKS = {"Prolog": "prolog", "Epilog": "epilog", "HealthCheckProgram": "health"}
FLAGS_THAT_IMPLY_ALLOC = {"alloc", "contain", "x11", "forcerequeueonfail", "runinjob"}
MAX_INCLUDE_DEPTH = 5

# The lines of each file, by path.
Files = Dict[str, List[str]]


class Place(NamedTuple):
    path: str
    number: int
    text: str  # With no comment.


def read_lines(path: str) -> List[str]:
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        return re.findall(r"[^\n]*\n|[^\n]+", file.read())


def without_edits(lines: List[str]) -> List[str]:
    kept = (line for line in lines if not line.rstrip().endswith(ADDED))
    return [line[len(REPLACED):] if line.startswith(REPLACED) else line for line in kept]


def beside(path: str, other: str) -> str:
    return os.path.join(os.path.dirname(path), other)


def is_pattern(path: str) -> bool:
    return bool(re.search(r"[*?\[]", path))


class Conf:
    """One of Slurm's files and those that it includes, at first as they would be without fabric-check."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        self.on_disk: Files = {self.path: []}
        self.places: List[Place] = []
        if os.path.exists(path):
            self.read(path, 0)
        self.wanted = {name: without_edits(lines) for name, lines in self.on_disk.items()}
        self.new_lines: List[str] = []

    def read(self, path: str, depth: int) -> None:
        real_path = os.path.realpath(path)
        self.on_disk[real_path] = read_lines(path)
        for number, line in enumerate(without_edits(self.on_disk[real_path])):
            text = line.split("#")[0].strip()
            include = re.fullmatch(r"include\s+(\S+)", text, re.IGNORECASE)
            if include and depth < MAX_INCLUDE_DEPTH:
                # A file that cannot be read may name a script of the site's, which our lines would then turn off.
                name = beside(path, include.group(1).replace("%c", self.value("ClusterName").lower()))
                for included in sorted(glob.glob(name)) if is_pattern(name) else [name]:
                    self.read(included, depth + 1)
            elif text:
                self.places.append(Place(real_path, number, text))

    @staticmethod
    def pattern(key: str) -> str:
        return r'(?i)(?<!\S)' + key + r'\s*=\s*("[^"]*"|\S*)'

    def last_place(self, key: str) -> Optional[Place]:
        return next((place for place in reversed(self.places) if re.search(self.pattern(key), place.text)), None)

    def value(self, key: str) -> str:
        place = self.last_place(key)
        return str(re.findall(self.pattern(key), place.text)[-1]).strip('"') if place else ""

    def marked_value(self, key: str) -> str:
        """The value on a line that an earlier run added, which the site may have edited since."""
        marked = (line for lines in self.on_disk.values() for line in lines if line.rstrip().endswith(ADDED))
        return "".join(re.findall(self.pattern(key), "".join(marked))[-1:])

    def append(self, line: str) -> None:
        lines = self.wanted[self.path]
        if lines and not lines[-1].endswith("\n"):
            lines[-1] += "\n"
        self.places.append(Place(self.path, len(lines), line))
        lines.append(line + ADDED + "\n")
        self.new_lines.append(line)

    def set(self, key: str, value: str) -> None:
        """Slurm complains of a second line with the same key, so the site's line gives way."""
        setting = key + "=" + value
        place = self.last_place(key)
        if place is None:
            self.append(setting)
            return
        edited = place._replace(text=re.sub(self.pattern(key), lambda _: setting, place.text))
        self.places[self.places.index(place)] = edited
        lines = self.wanted[place.path]
        original = without_edits(re.findall(r"[^\n]*\n|[^\n]+", lines[place.number]))[0].rstrip("\n")
        lines[place.number] = REPLACED + original + "\n" + edited.text + ADDED + "\n"
        self.new_lines.append(setting)

    def changed_files(self) -> Dict[str, str]:
        texts = {path: "".join(lines) for path, lines in self.wanted.items()}
        return {path: text for path, text in texts.items() if text != "".join(self.on_disk[path])}


def calls_hook(program: str, hook: str) -> bool:
    """Whether the site has made this program run our script already."""
    name = "fabric-check/" + hook
    if name in os.path.realpath(program):
        return True
    return os.path.isfile(program) and any(name in line.split("#")[0] for line in read_lines(program))


def wrapper_text(hook: str, ours: str, sites: str) -> str:
    lines = ["#!/bin/sh", "# Ansible's role fabric_check writes this file.", shlex.quote(ours)]
    if hook == "prolog":
        lines += ["# A number from here on is no job's: fabric-check is reaching the node with srun --no-allocate.",
                  '[ "$SLURM_JOB_ID" -lt 4294901760 ] || exit 0']
    return "\n".join(lines + ["exec " + shlex.quote(sites) + ' "$@"', ""])


class Plan:
    """What it takes to run our scripts beside the site's own."""

    def __init__(self, slurm: Conf, prefix: str, wrapper_folder: str) -> None:
        self.slurm = slurm
        self.wrappers: List[Dict[str, str]] = []
        self.links: List[Dict[str, str]] = []
        self.programs: Dict[str, str] = {}
        for key, hook in HOOKS.items():
            self.place_hook(key, hook, prefix + "/libexec/fabric-check/" + hook, wrapper_folder + "/" + hook)

    def place_hook(self, key: str, hook: str, ours: str, wrapper: str) -> None:
        sites = self.slurm.value(key) and beside(self.slurm.path, self.slurm.value(key))
        if not sites:
            self.programs[key] = ours
        elif sites == wrapper:
            # Another tool has put our line into slurm.conf, so only the wrapper knows the site's script.
            self.wrappers.append({"path": wrapper, "text": "".join(read_lines(wrapper))})
        elif calls_hook(sites, hook):
            pass
        elif not self.slurm.value(key).startswith("/") and "configless" in self.slurm.value("SlurmctldParameters"):
            raise ValueError("Slurm sends the script in %s to the nodes itself; make it run %s" % (key, ours))
        elif sites.endswith("/*"):
            # Slurm runs these in reverse alphabetical order.
            self.links.append({"path": sites[:-1] + "zz-fabric-check", "target": ours})
        elif is_pattern(sites):
            raise ValueError("%s=%s is a pattern that the role cannot add a script to" % (key, sites))
        else:
            self.wrappers.append({"path": wrapper, "text": wrapper_text(hook, ours, sites)})
            self.programs[key] = wrapper

    def edit_slurm_conf(self) -> None:
        slurm = self.slurm
        # An interval would also start a health check of the site's that it has turned off.
        if not slurm.value("HealthCheckProgram") and slurm.value("HealthCheckInterval") in ("", "0"):
            slurm.set("HealthCheckInterval", slurm.marked_value("HealthCheckInterval") or "60")
        for key, program in self.programs.items():
            slurm.set(key, program)
        flags = [flag for flag in slurm.value("PrologFlags").split(",") if flag]
        if not FLAGS_THAT_IMPLY_ALLOC & {flag.lower() for flag in flags}:
            slurm.set("PrologFlags", slurm.marked_value("PrologFlags") or ",".join(flags + ["Alloc"]))


def write_file(module: AnsibleModule, path: str, text: str) -> None:
    descriptor, scratch = tempfile.mkstemp(dir=os.path.dirname(path))
    with open(descriptor, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.write(text)
    os.chmod(scratch, 0o644)
    is_new = not os.path.exists(path)
    module.atomic_move(scratch, path)
    # Every user's srun reads these files, whatever root's umask is.
    if is_new:
        os.chmod(path, 0o644)


def names_our_files(place: Place) -> bool:
    return bool(re.search(r"fabric-check/(prolog|epilog|health)|fabric_check\.so", place.text))


def run(module: AnsibleModule) -> None:
    path, prefix = module.params["path"], module.params["prefix"]
    if not os.path.exists(path) and not module.params["required"]:
        module.exit_json(changed=False, names_scripts=False)
    read_lines(path)
    slurm = Conf(path)
    plugstack = Conf(beside(path, slurm.value("PlugStackConfig") or "plugstack.conf"))
    plan = Plan(slurm, prefix, module.params["wrapper_folder"])

    # What the site has put in by hand, only the site can take out.
    places = slurm.places + plugstack.places
    still_named = [place.path + ": " + place.text for place in places if names_our_files(place)]
    still_named += [slurm.value(key) for key, hook in HOOKS.items() if calls_hook(slurm.value(key), hook)]
    if module.params["state"] == "present":
        plan.edit_slurm_conf()
        if not any(names_our_files(place) for place in plugstack.places):
            share = read_lines(prefix + "/share/fabric-check/plugstack.conf")
            plugstack.append(next(line.strip() for line in share if line.startswith("optional")))

    files = {**slurm.changed_files(), **plugstack.changed_files()}
    for name, text in files.items():
        if not module.check_mode:
            write_file(module, name, text)
    module.exit_json(changed=bool(files), wrappers=plan.wrappers, links=plan.links, still_named=still_named,
                     names_scripts=any("fabric-check/" in slurm.value(key) for key in HOOKS),
                     lines={slurm.path: slurm.new_lines, plugstack.path: plugstack.new_lines})


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "prefix": {"type": "path", "required": True},
            "wrapper_folder": {"type": "path", "required": True},
            "state": {"choices": ["present", "absent"], "default": "present"},
            "required": {"type": "bool", "default": False},
        },
        supports_check_mode=True)
    try:
        run(module)
    except (OSError, ValueError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
