"""Checks what a pass does to the program of an `example.f90`, which the reference shows.

usage: example.py [--update] [OPTION…] FILE STAGE PASS

ccopt compiles the program through STAGE, with the OPTIONs, and ccopt-opt then runs PASS alone. The
lines of FILE that start with `!|` must be the difference that this makes. `--update` writes them.
"""

import difflib
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

MARK = "!|"
MOST_LINES = 48

# Lines that only define what an operand's name says well enough, or that carry no meaning here.
NOISE = re.compile(
    r"= (arith\.constant|fir\.(alloca|address_of|shape|dummy_scope)\b|fir\.undefined index$)"
    r"|_QQcl|func\.func private @_[FQ]\w*\(.*[^{]$|func\.func private @ccopt|^#"
    r"|hpf\.remark \"(optimised|ordered)"
)
GLOBALS = re.compile(r"^  fir\.global (.*\{\n(    .*\n)*  \}|.*)\n", re.MULTILINE)
TYPES = re.compile(r" +: +(?!\d)(?:[^{)]|\)(?= ->)|\)$|\{(?=\S))*?( \{)?$")
INNER_TYPES = re.compile(r" : (i64|![^()]*(?=\)))| fastmath<contract>")
CONSTANT = re.compile(r"(%c-?\d+|%cst|%true|%false)(_i\d+)?(_\d+)?\b")
# The file's path decides these.
PLACED = re.compile(r"(?<=ccopt_hpf_)\w+|(?<=@ccopt_start\()[^)]*")
TEMPORARY = re.compile(r"%\d+\b")


def output(*command: str, text: str = "") -> str:
    return subprocess.check_output(command, input=text, text=True)


def abridged(ir: str) -> list[str]:
    """The lines of a module without types and conversions, and with names for variables."""
    ir = PLACED.sub("…", CONSTANT.sub(r"\1", GLOBALS.sub("", ir)))
    names: dict[str, str] = {}
    lines = []
    for number, line in enumerate(ir.splitlines()):
        # Each block uses the same numbers again.
        value = found[1] if (found := re.match(r" *(%\d+)(:\d)? =", line)) else ""
        variable = re.search(r'"_Q\w*?E([a-z_0-9]+)"', line)
        names[value] = f"%{number}"
        if variable and " = hlfir.declare" in line:
            names[value] = f"%{variable[1]}"
            if not (marks := re.findall(r'hpf\.\w+(?: = "?\w+"?)?', line)):
                continue
            line = f"{line.split(' = ')[0]} = hlfir.declare … {{{', '.join(marks)}}}"
        elif variable and " = hpf.allocate" in line:
            names[value] = f"%{variable[1]}.array"
        elif line.startswith("module"):
            marks = re.findall(r'(?:hpf|comm|phase)\.\w+(?: = (?:"[^"]*"|\d+))?', line)
            marks = [mark for mark in marks if not mark.startswith("hpf.stage")]
            line = f"module attributes {{{', '.join(marks)}}} {{"
        line = re.sub(
            r"(%\d+)(#\d|:\d\b)?", lambda own: names.get(own[1], own[1]), line
        )
        if found := re.search(r" = fir.convert (\S+)", line):
            names[value] = found[1]
        elif line and not NOISE.search(line):
            lines.append(TYPES.sub(r"\1", INNER_TYPES.sub("", line)))
    for line in reversed(lines.copy()):
        mapping = re.match(r" *(%\d+) = hpf.(processors|distribute)", line)
        if mapping and TEMPORARY.findall("\n".join(lines)).count(mapping[1]) == 1:
            lines.remove(line)
    return lines


def numbering() -> Callable[[str], str]:
    """Numbers values in the order in which they are first shown."""
    numbers: dict[str, int] = {}
    return lambda line: TEMPORARY.sub(
        lambda m: f"%{numbers.setdefault(m[0], len(numbers))}", line
    )


def difference(before: list[str], after: list[str]) -> list[str]:
    old, new = ([TEMPORARY.sub("%", line) for line in side] for side in (before, after))
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    renamed: dict[str, str] = {}
    for start, other, length in matcher.get_matching_blocks():
        for pair in zip(before[start : start + length], after[other:], strict=False):
            if re.match(r" *%\d+ =", pair[0]):
                renamed[pair[0].split()[0]] = pair[1].split()[0]

    def as_after(line: str) -> str:
        return TEMPORARY.sub(lambda m: renamed.get(m[0], "%99999" + m[0][1:]), line)

    rows: list[tuple[str, str]] = []
    for group in matcher.get_grouped_opcodes(1):
        rows += [(" ", "")] if rows else []
        for tag, start, end, first, last in group:
            if tag != "equal":
                rows += [("-", as_after(line)) for line in before[start:end]]
            rows += [
                (" " if tag == "equal" else "+", line) for line in after[first:last]
            ]
    rows = rows if len(rows) <= MOST_LINES else [*rows[:MOST_LINES], (" ", "")]
    number = numbering()
    lines = textwrap.dedent("\n".join(line for _, line in rows)).split("\n")
    lines = [number(line) or "…" for line in lines]
    return [sign + line for (sign, _), line in zip(rows, lines, strict=False)]


def main() -> None:
    updates = sys.argv[1] == "--update"
    *options, file, stage, name = sys.argv[1 + updates :]
    ir = output("ccopt", "build", "-n", "4", *options, "--emit", stage, file)
    sides = [abridged(output("ccopt-opt", *own, text=ir)) for own in ([], [name])]
    made = [MARK + line for line in difference(*sides)]
    if not made:
        sys.exit(f"{name} changes nothing")
    lines = Path(file).read_text().splitlines()
    if updates:
        program = [line for line in lines if not line.startswith(MARK)]
        Path(file).write_text("\n".join(program + made) + "\n")
    elif made != (kept := [line for line in lines if line.startswith(MARK)]):
        sys.exit(
            "\n".join(
                difflib.unified_diff(kept, made, "expected", "found", lineterm="")
            )
        )


if __name__ == "__main__":
    main()
