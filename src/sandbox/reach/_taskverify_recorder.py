"""Records the changed lines that a Python process runs, in a file of the recording folder.

A trace function would make all code several times slower, and coverage.py and debuggers would replace it. So a changed
file is compiled in memory with a probe before each changed statement. A probe writes its lines at once, which a kill
cannot undo, and then costs only the test of a global until the supervisor asks again.
"""

import _signal
import os
import sys
from _frozen_importlib_external import SourceFileLoader

# WATCHED is {absolute path: [(line, line of its code, UTF-8 column of its code)]}.
from _taskverify_watched import WATCHED

FOLDER = os.path.dirname(__file__)
NAMES = {os.path.basename(path) for path in WATCHED}
# The probes of each compiled file, as {name of its global: lines}.
probes = {}
fired = []
# Tests replace these, as pyfakefs and mock do.
open_file, write, close, getpid, open_text = os.open, os.write, os.close, os.getpid, open


def find_watched(path):
    if os.path.basename(path) not in NAMES:
        return None
    real = os.path.realpath(path)
    return real if real in WATCHED else None


def save(path, lines):
    try:
        file = open_file("%s/%d.lines" % (FOLDER, getpid()), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        write(file, "".join("%s %s\n" % (line, path) for line in lines).encode())
        close(file)
    except OSError:
        pass


def arm(namespace, path):
    """The first statement of a compiled file calls this."""

    def make_probe(name, lines):
        def probe():
            namespace[name] = None
            fired.append((namespace, name, probe))
            save(path, lines)

        return probe

    for name, lines in probes[path].items():
        namespace[name] = make_probe(name, lines)


def rearm(*_):
    while fired:
        namespace, name, probe = fired.pop()
        namespace[name] = probe


def compile_with_probes(filename, path):
    """None where the file has to be left to Python, which then reports any error in its own way."""
    try:
        with open_text(filename, "rb") as file:
            source = file.read()
        # These compile a function's bytecode themselves, and would refuse a probe.
        if b"numba" not in source and b"torch.compile" not in source:
            return add_probes(source, filename, path)
    except Exception:
        pass
    save(path, ["unmapped"])
    return None


def add_probes(source, filename, path):
    import _ast as ast

    def parse(text, place):
        node = compile(text, filename, "exec", ast.PyCF_ONLY_AST, True).body[0]
        move(node, place)
        return node

    def list_children(node):
        values = [getattr(node, field, None) for field in node._fields]
        items = [each for value in values for each in (value if isinstance(value, list) else [value])]
        return [each for each in items if isinstance(each, ast.AST)]

    def move(node, place):
        if "lineno" in node._attributes:
            node.lineno = node.end_lineno = place.lineno
            node.col_offset = node.end_col_offset = place.col_offset
        for each in list_children(node):
            move(each, place)

    def holds(node, point):
        decorators = getattr(node, "decorator_list", None)
        start = (decorators[0].lineno, 0) if decorators else (node.lineno, node.col_offset)
        return start <= point < (node.end_lineno, node.end_col_offset)

    def find_target(node, point):
        """The innermost statement or body of a lambda at a point, with the node that holds it."""
        for each in list_children(node):
            is_placed = "lineno" in each._attributes
            if is_placed and not holds(each, point):
                continue
            target = find_target(each, point)
            if target:
                return target
            if isinstance(each, ast.ExceptHandler):
                return each, each.body[0]
            if isinstance(each, ast.stmt) or (isinstance(node, ast.Lambda) and each is node.body):
                return node, each
        return None

    tree = compile(source, filename, "exec", ast.PyCF_ONLY_AST, True)
    targets = {}
    for line, row, column in WATCHED[path]:
        targets.setdefault(find_target(tree, (row, column)), []).append(line)
    targets.pop(None, None)
    probes[path] = {}
    for (parent, target), lines in targets.items():
        name = "__reach_%d__" % lines[0]
        probes[path][name] = lines
        if isinstance(parent, ast.Lambda):
            parent.body = parse("(%s and %s(), 0)[1]" % (name, name), target).value
            parent.body.value.elts[1] = target
            continue
        for block in (getattr(parent, field, []) for field in ("body", "orelse", "finalbody")):
            if target in block:
                block.insert(block.index(target), parse("%s and %s()" % (name, name), target))

    def must_lead(node):
        is_docstring = node is tree.body[0] and isinstance(getattr(node, "value", None), ast.Constant)
        return (is_docstring and isinstance(node, ast.Expr)) or getattr(node, "module", None) == "__future__"

    first = next(index for index, node in enumerate(tree.body) if not must_lead(node))
    arming = "__import__(%r).arm(__import__('builtins').globals(), %r)" % (__name__, path)
    tree.body.insert(first, parse(arming, tree.body[first]))
    return compile(tree, filename, "exec", dont_inherit=True)


def get_code(self, fullname, get_plain_code=SourceFileLoader.get_code):
    """This passes by __pycache__, so no probe is ever written there."""
    path = find_watched(self.path)
    # A subclass, such as typeguard's, may compile in a way of its own.
    if path and type(self) is not SourceFileLoader:
        save(path, ["unmapped"])
        path = None
    return (path and compile_with_probes(self.path, path)) or get_plain_code(self, fullname)


def run_main(event, arguments):
    """The program's own file is compiled by no loader, so it is run from the event that announces it."""
    if event != "cpython.run_file":
        return
    filename = arguments[0]
    code = compile_with_probes(filename, find_watched(filename))
    if not code:
        return
    main = sys.modules["__main__"].__dict__
    main.update(__file__=filename, __cached__=None, __loader__=SourceFileLoader("__main__", filename))
    try:
        exec(code, main)
        ending = SystemExit()
    except BaseException as error:
        ending = error.with_traceback(error.__traceback__.tb_next)
    # Python too writes out what the program printed before it reports how that ended.
    for stream in (sys.stderr, sys.stdout):
        try:
            stream.flush()
        except Exception:
            pass
    if isinstance(ending, SystemExit):
        raise ending
    sys.excepthook(type(ending), ending, ending.__traceback__)
    sys.exit(130 if isinstance(ending, KeyboardInterrupt) else 1)


SourceFileLoader.get_code = get_code
if find_watched(sys.argv[0]):
    run_main.__cantrace__ = True
    sys.addaudithook(run_main)
if hasattr(_signal, "SIGURG"):
    _signal.signal(_signal.SIGURG, rearm)
    os.register_at_fork(after_in_child=rearm)
