"""An Ansible module that puts fabric-check into slurm.conf and plugstack.conf, or takes it out.

Each line that it writes ends in a comment that marks it. A line of the site's that it replaces stays above the new one,
commented out. So the files themselves say how to undo every edit. The mark has a checksum of its line, and a line that
the site has edited since is the site's own. A line that the site has commented out is not.

With the state "query", it only says which scripts the files name.
"""

import glob
import os
import re
import shlex
import tempfile
import zlib
from typing import Dict, List, NamedTuple, Optional

from ansible.module_utils.basic import AnsibleModule

ADDED = " # added for fabric-check"
REPLACED = "# before fabric-check: "
HOOKS = {"Prolog": "prolog", "Epilog": "epilog", "HealthCheckProgram": "health"}
FLAGS_THAT_IMPLY_ALLOC = {"alloc", "contain", "x11", "forcerequeueonfail", "runinjob"}
TIME_LIMITS = ["PrologEpilogTimeout", "PrologTimeout", "EpilogTimeout"]
MAX_INCLUDE_DEPTH = 5

# The lines of each file, by path. A line that is continued with a backslash counts as one.
Files = Dict[str, List[str]]


class Place(NamedTuple):
    path: str
    number: int
    text: str  # With no comment.


def split_lines(text: str) -> List[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_text(path: str) -> str:
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        return file.read()


def with_mark(text: str) -> str:
    return "%s%s %04x\n" % (text, ADDED, zlib.crc32(text.encode(errors="surrogateescape")) & 0xFFFF)


def without_edits(text: str) -> str:
    kept: List[str] = []
    replaced: List[str] = []
    for line in split_lines(text):
        if line.startswith(REPLACED):
            replaced.append(line[len(REPLACED):])
            continue
        setting, mark, _ = line.partition(ADDED)
        if not mark:
            kept += replaced + [line]
        elif with_mark(setting) == line.rstrip() + "\n" or not as_slurm_reads(line):
            kept += replaced
        else:
            kept += ["# " + old for old in replaced] + [setting + "\n"]
        replaced = []
    return "".join(kept + replaced)


def whole_lines(text: str) -> List[str]:
    lines: List[str] = []
    continues = False
    for line in split_lines(text):
        lines.append(lines.pop() + line if continues else line)
        continues = line.split("#")[0].rstrip().endswith("\\")
    return lines


def as_slurm_reads(line: str) -> str:
    return "".join(re.sub(r"\\\s*$", "", part.split("#")[0]) for part in split_lines(line)).strip()


def beside(path: str, other: str) -> str:
    return os.path.join(os.path.dirname(path), other)


def is_pattern(path: str) -> bool:
    return bool(re.search(r"[*?\[]", path))


class Conf:
    """One of Slurm's files and those that it includes, at first as they would be without fabric-check."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        self.on_disk = {self.path: ""}
        self.wanted: Files = {self.path: []}
        self.places: List[Place] = []
        self.new_lines: List[str] = []
        if os.path.exists(path):
            self.read(path, 0)

    def read(self, path: str, depth: int) -> None:
        real_path = os.path.realpath(path)
        self.on_disk[real_path] = read_text(path)
        self.wanted[real_path] = whole_lines(without_edits(self.on_disk[real_path]))
        for number, line in enumerate(self.wanted[real_path]):
            text = as_slurm_reads(line)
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

    def append(self, line: str) -> None:
        lines = self.wanted[self.path]
        if lines and not lines[-1].endswith("\n"):
            lines[-1] += "\n"
        self.places.append(Place(self.path, len(lines), line))
        lines.append(with_mark(line))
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
        original = split_lines(without_edits(lines[place.number]))
        lines[place.number] = "".join(REPLACED + part.rstrip("\n") + "\n" for part in original) + with_mark(edited.text)
        self.new_lines.append(setting)

    def changed_files(self) -> Dict[str, str]:
        texts = {path: "".join(lines) for path, lines in self.wanted.items()}
        return {path: text for path, text in texts.items() if text != self.on_disk[path]}


def calls_hook(program: str, hook: str) -> bool:
    """Whether the site has made this program run our script already."""
    name = "fabric-check/" + hook
    if name in os.path.realpath(program):
        return True
    return os.path.isfile(program) and any(name in line.split("#")[0] for line in split_lines(read_text(program)))


def script_of(slurm: Conf, key: str) -> str:
    return slurm.value(key) and beside(slurm.path, slurm.value(key))


def link_among(scripts: str) -> str:
    """Where our script joins a folder of the site's, if that is what this names. Slurm runs the last name first."""
    return scripts[:-1] + "zz-fabric-check" if scripts.endswith("/*") else ""


def wrapper_text(hook: str, ours: str, sites: str) -> str:
    lines = ["#!/bin/sh", "# Ansible's role fabric_check writes this file.", shlex.quote(ours)]
    if hook == "prolog":
        lines += ["# A number from here on is no job's: fabric-check is reaching the node with srun --no-allocate.",
                  '[ "$SLURM_JOB_ID" -lt 4294901760 ] || exit 0']
    return "\n".join(lines + ["exec " + shlex.quote(sites) + ' "$@"', ""])


class Plan:
    """What it takes to run our scripts beside the site's own."""

    def __init__(self, slurm: Conf, prefix: str, wrapper_folder: str, called_hooks: List[str]) -> None:
        self.slurm = slurm
        self.called_hooks = called_hooks
        self.wrappers: List[Dict[str, str]] = []
        self.links: List[Dict[str, str]] = []
        self.programs: Dict[str, str] = {}
        for key, hook in HOOKS.items():
            self.place_hook(key, hook, prefix + "/libexec/fabric-check/" + hook, wrapper_folder + "/" + hook)

    def place_hook(self, key: str, hook: str, ours: str, wrapper: str) -> None:
        sites = script_of(self.slurm, key)
        if not sites:
            self.programs[key] = ours
        elif sites == wrapper:
            # Another tool has put our line into slurm.conf, so only the wrapper knows the site's script.
            self.wrappers.append({"path": wrapper, "text": read_text(wrapper)})
        elif hook in self.called_hooks:
            pass
        elif not self.slurm.value(key).startswith("/") and "configless" in self.slurm.value("SlurmctldParameters"):
            raise ValueError("Slurm sends the script in %s to the nodes itself; make it run %s" % (key, ours))
        elif link_among(sites):
            self.links.append({"path": link_among(sites), "target": ours})
        elif is_pattern(sites):
            raise ValueError("%s=%s is a pattern that the role cannot add a script to" % (key, sites))
        else:
            self.wrappers.append({"path": wrapper, "text": wrapper_text(hook, ours, sites)})
            self.programs[key] = wrapper

    def edit_slurm_conf(self) -> None:
        slurm = self.slurm
        # An interval would also start a health check of the site's that it has turned off.
        if not slurm.value("HealthCheckProgram") and slurm.value("HealthCheckInterval") in ("", "0"):
            slurm.set("HealthCheckInterval", "60")
        for key, program in self.programs.items():
            slurm.set(key, program)
        flags = [flag for flag in slurm.value("PrologFlags").split(",") if flag]
        if not FLAGS_THAT_IMPLY_ALLOC & {flag.lower() for flag in flags}:
            slurm.set("PrologFlags", ",".join(flags + ["Alloc"]))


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


def names_our_files(text: str) -> bool:
    return bool(re.search(r"fabric-check/(prolog|epilog|health)|fabric_check\.so", text))


def check_time_limits(module: AnsibleModule, slurm: Conf) -> None:
    # fabric-check reads its settings only from a folder that is root's.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="surrogateescape", dir="/run") as settings:
        print(module.params["settings"], file=settings, flush=True)
        command = [module.params["prefix"] + "/bin/fabric-check", "internal-timeout", settings.name]
        timeout = int(module.run_command(command, check_rc=True)[1])
    for key in TIME_LIMITS:
        if slurm.value(key).isdigit() and 0 < int(slurm.value(key)) <= timeout + 1:
            raise ValueError("%s would drain a node whose check takes its whole %d s; first set %s=%d in %s"
                             % (key, timeout, key, 2 * timeout, slurm.path))


def answer_query(module: AnsibleModule, confs: List[Conf]) -> None:
    """A configless node has no files, but may have the scripts that another host's files name."""
    scripts = {hook: script_of(confs[0], key) for key, hook in HOOKS.items()} if confs else module.params["scripts"]
    called_hooks = [hook for hook, script in scripts.items() if calls_hook(script, hook)]
    # What the site has put in by hand, only the site can take out.
    by_hand = [place.path + ": " + place.text for conf in confs for place in conf.places if names_our_files(place.text)]
    edited = [path for conf in confs for path in conf.changed_files() if names_our_files(conf.on_disk[path])]
    module.exit_json(changed=False, scripts=scripts, called_hooks=called_hooks, edited_files=edited,
                     links=[link_among(script) for script in scripts.values() if link_among(script)],
                     still_named=by_hand + [scripts[hook] for hook in called_hooks])


def add_lines(module: AnsibleModule, slurm: Conf, plugstack: Conf) -> Plan:
    prefix = module.params["prefix"]
    plan = Plan(slurm, prefix, module.params["wrapper_folder"], module.params["called_hooks"])
    plan.edit_slurm_conf()
    if not any(names_our_files(place.text) for place in plugstack.places):
        share = split_lines(read_text(prefix + "/share/fabric-check/plugstack.conf"))
        plugstack.append(next(line.strip() for line in share if line.startswith("optional")))
    return plan


def run(module: AnsibleModule) -> None:
    path, state = module.params["path"], module.params["state"]
    if not os.path.exists(path) and not module.params["required"]:
        if state == "query":
            answer_query(module, [])
        module.exit_json(changed=False, names_scripts=False)
    read_text(path)
    slurm = Conf(path)
    plugstack = Conf(beside(path, slurm.value("PlugStackConfig") or "plugstack.conf"))
    if module.params["settings"] is not None:
        check_time_limits(module, slurm)
    if state == "query":
        answer_query(module, [slurm, plugstack])
    plan = add_lines(module, slurm, plugstack) if state == "present" else None

    files = {**slurm.changed_files(), **plugstack.changed_files()}
    for name, text in files.items():
        if not module.check_mode:
            write_file(module, name, text)
    module.exit_json(changed=bool(files), wrappers=plan.wrappers if plan else [], links=plan.links if plan else [],
                     names_scripts=any("fabric-check/" in slurm.value(key) for key in HOOKS),
                     lines={slurm.path: slurm.new_lines, plugstack.path: plugstack.new_lines})


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "prefix": {"type": "path", "required": True},
            "wrapper_folder": {"type": "path", "required": True},
            "state": {"choices": ["present", "absent", "query"], "default": "present"},
            # The hooks that the site's scripts run already. Only some hosts may have those scripts.
            "called_hooks": {"type": "list", "elements": "str", "default": []},
            # The answer of a query on a host that has slurm.conf.
            "scripts": {"type": "dict", "default": {}},
            # The text of the settings file, whose timeout must fit into Slurm's limits.
            "settings": {"type": "str"},
            "required": {"type": "bool", "default": False},
        },
        supports_check_mode=True)
    try:
        run(module)
    except (OSError, ValueError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
