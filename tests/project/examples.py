"""Run the examples on one page of the manual, and compare their output with what the page shows.

Usage: examples.py [--show] PAGE      (in the folder where the commands are to run)

An example is a ```console block. Each `$ ` line is a command, which a final backslash continues,
and the lines after it are its stdout and stderr. One shell runs the page's commands in order.

- A line of `...` stands for any number of lines, and `...` within a line for any text.
- Blank lines, and the width of blanks, do not count.
- Times, sizes, rates, percentages, dates, run names, addresses, process ids and job ids may differ.
- The working folder reads /home/user/examples, Rankwise's /opt/rankwise, this machine login1,
  and its user user1.
- A command that shows none of its output must succeed.
- After ```console, `numbers-vary` lets every number differ but ranks and FILE:LINE, and
  `any-order` lets a command's lines come in any order.
- `<!-- test: COMMAND -->` is a step that readers do not see, such as waiting for a job.
"""
import dataclasses
import os
import pathlib
import re
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
CUT = "..."
NUMBER = r"(?:\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)"
VARYING = [
    r"\d{8}-\d{6}",
    r"(?<=\w)-(?:[0-9a-f]{12}|[0-9a-f]{8}|[0-9a-f]{6})\b",
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?Z?)?)?",
    r"(?:\d+-)?\d+:\d\d:\d\d",
    r"0x[0-9a-f]{5,}",
    rf"{NUMBER} ?(?:ns|us|ms|s|min|h)\b(?: \d+ (?:s|min)\b)?",
    rf"{NUMBER} ?(?:[kKMGT]i?)?B\b",
    rf"[-+<]?{NUMBER}%",
    r"job\d+|^\d{6,}(?= |$)",
    r"(?:(?<=job )|(?<=pid )|(?<=process )|(?<=slurm-)|(?<=JOB ))\d+",
]
FIXED = r"\b[Rr]anks? \d[-,\d]*|\w\.\w+:\d+|[A-Za-z_]\w*\d\b"
OPTIONS = {"numbers-vary", "any-order"}


@dataclasses.dataclass
class Step:
    line: int
    command: str
    options: set
    shown: list


def read_steps(page):
    steps, options, first = [], None, 0
    for number, line in enumerate(page.read_text().splitlines(), 1):
        hidden = re.fullmatch(r"<!-- test: (.*) -->", line)
        if options is None:
            if hidden:
                steps.append(Step(number, hidden[1], set(), [CUT]))
            elif line.startswith("```console"):
                options, first = set(line.split()[1:]), len(steps)
                if options - OPTIONS:
                    sys.exit(f"{page}:{number}: the options are {sorted(OPTIONS)}")
        elif line == "```":
            options = None
        elif line.startswith("$ "):
            steps.append(Step(number, line[2:], options, []))
        elif len(steps) == first:
            sys.exit(f"{page}:{number}: an example starts with a `$ ` line")
        elif steps[-1].command.endswith("\\"):
            steps[-1].command += "\n" + line
        else:
            steps[-1].shown.append(line)
    return steps


def run_steps(steps):
    """Yields the output and exit status of each; the status is None if it never ended."""
    with tempfile.TemporaryDirectory() as folder:
        script = "".join(f"{{ {step.command}\n}} >>{folder}/{i} 2>&1; last=$?\n"
                         f"echo $last >{folder}/{i}.status; (exit $last)\n" for i, step in enumerate(steps))
        subprocess.run(["timeout", "-k", "5", "300", "bash", "-c", script], stdin=subprocess.DEVNULL)
        for i in range(len(steps)):
            output, status = pathlib.Path(folder, str(i)), pathlib.Path(folder, f"{i}.status")
            text = output.read_text(errors="replace") if output.exists() else ""
            yield as_published(text), int(status.read_text()) if status.exists() else None


def as_published(text):
    return text.replace(os.getcwd(), "/home/user/examples").replace(str(ROOT), "/opt/rankwise")


def squeezed(lines):
    return [" ".join(line.split()) for line in lines if line.strip()]


def line_pattern(line, options):
    """Each varying part of LINE becomes the pattern of its kind."""
    kinds = [(r" \.\.\.(?= |$)", "(?: .*)?"), (re.escape(CUT), ".*"), ("login1|user1", r"[\w.-]+"),
             *zip(VARYING, VARYING), (FIXED, None)]
    if "numbers-vary" in options:
        kinds.append((f"[-+]?{NUMBER}", f"[-+]?{NUMBER}"))
    pattern, end = "", 0
    for part in re.finditer("|".join(f"({kind})" for kind, _ in kinds), line):
        stands_for = kinds[part.lastindex - 1][1] or re.escape(part[0])
        pattern += f"{re.escape(line[end:part.start()])}(?:{stands_for})"
        end = part.end()
    return re.compile(pattern + re.escape(line[end:]))


def first_difference(step, output):
    """What is wrong with OUTPUT, or None."""
    shown, real = squeezed(step.shown), squeezed(output.splitlines())
    patterns = [None if line == CUT else line_pattern(line, step.options) for line in shown]
    if "any-order" in step.options:
        for line, pattern in zip(shown, patterns):
            if pattern:
                found = next(filter(pattern.fullmatch, real), None)
                if found is None:
                    return f"this line did not come: {line}"
                real.remove(found)
        return f"this line is not shown: {real[0]}" if real and CUT not in shown else None

    reached = {0}  # how many real lines the shown ones can have covered so far
    for line, pattern in zip(shown, patterns):
        if pattern:
            reached = {i + 1 for i in reached if i < len(real) and pattern.fullmatch(real[i])}
        else:
            reached = set(range(min(reached), len(real) + 1))
        if not reached:
            return f"this line did not come where it is shown: {line}"
    return None if len(real) in reached else f"this line is not shown: {real[max(reached)]}"


def main():
    page, show, failed = pathlib.Path(sys.argv[-1]), "--show" in sys.argv, False
    steps = read_steps(page)
    for step, (output, status) in zip(steps, run_steps(steps)):
        fault = "it did not end" if status is None else first_difference(step, output)
        if not fault and status and set(squeezed(step.shown)) <= {CUT}:
            fault = f"it exited with status {status}"
        if fault:
            print(f"{page}:{step.line}: {fault}")
            failed = True
        if fault or show:
            print(f"$ {step.command}\n{output}", end="")
        if status is None:
            break
    return failed


if __name__ == "__main__":
    sys.exit(main())
