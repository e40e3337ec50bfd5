"""Records the changed lines that a Python process runs, in a file of the recording folder.

A trace function would make all code several times slower, and coverage.py and debuggers would replace it. So a changed
file is compiled in memory with a probe before each changed statement. A probe writes its lines at once, which a kill
cannot undo, and then costs only the test of a global until the supervisor asks again.
"""

import _signal
import marshal
import os
import sys
from _frozen_importlib_external import SourceFileLoader

# WATCHED is {absolute path: "line,row,column ..."}, with the row and UTF-8 column of each changed line's code.
# As text, it costs no time in a process that does not load the file.
from _taskverify_watched import WATCHED

FOLDER = os.path.dirname(__file__)
NAMES = {os.path.basename(path) for path in WATCHED}
# The probes of each compiled file, as {name of its global: lines}.
probes = {}
fired = []
# Tests replace these, as pyfakefs and mock do.
open_file, write, close, getpid, open_text = os.open, os.write, os.close, os.getpid, open
replace = os.replace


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


def compile_with_probes(filename, path, is_program=False):
    """None where the file has to be left to Python, which then reports any error in its own way."""
    try:
        with open_text(filename, "rb") as file:
            source = file.read()
        # These compile a function's bytecode themselves, and would refuse a probe.
        if b"numba" not in source and b"torch.compile" not in source:
            probes[path], code = compile_once(source, filename, path, is_program)
            return code
    except Exception:
        pass
    save(path, ["unmapped"])
    return None


def compile_once(source, filename, path, is_program):
    """Placing probes takes as long as a short program, so the processes of a sandbox share the result."""
    variant = "%s-%d" % (sys.implementation.cache_tag, sys.flags.optimize)
    kept = "%s/%d-%s.probed" % (FOLDER, list(WATCHED).index(path), variant)
    try:
        with open_text(kept, "rb") as file:
            key, result = marshal.loads(file.read())
    except OSError:
        key = None
    if key == (filename, source):
        # Python compiles a program on every run, and so repeats its warnings.
        if is_program:
            compile(source, filename, "exec", dont_inherit=True)
        return result

    result = add_probes(source, filename, path)
    try:
        draft = "%s-%d" % (kept, getpid())
        with open_text(draft, "wb") as file:
            file.write(marshal.dumps(((filename, source), result)))
        replace(draft, kept)
    except OSError:
        pass
    return result


def add_probes(source, filename, path):
    """The lines of each probe by its name, and the code."""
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

    def list_waiting(node):
        decorators = getattr(node, "decorator_list", None)
        start = (decorators[0].lineno, 0) if decorators else (node.lineno, node.col_offset)
        end = (node.end_lineno, node.end_col_offset)
        return [each for row in range(start[0], end[0] + 1) for each in waiting.get(row, ()) if start <= each < end]

    def claim(node):
        """The name of a probe for the lines in a node that nothing further in has claimed, if there are any."""
        points = list_waiting(node)
        if not points:
            return None
        for point in points:
            waiting[point[0]].remove(point)
        name = "__reach_%d__" % points[0][2]
        named[name] = [line for _, _, line in points]
        return name

    def write_probes(name, before):
        if not name:
            return []
        at = dict(lineno=before.lineno, end_lineno=before.lineno)
        at.update(col_offset=before.col_offset, end_col_offset=before.col_offset)
        probe = ast.Name(name, ast.Load(), **at)
        return [ast.Expr(ast.BoolOp(ast.And(), [probe, ast.Call(probe, [], [], **at)], **at), **at)]

    def visit(node):
        """A line goes to the innermost statement, handler or body of a lambda around its code."""
        if "lineno" in node._attributes and not list_waiting(node):
            return
        for each in list_children(node):
            visit(each)
        for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
            if isinstance(block, list):
                block[:] = [each for old in block for each in (*write_probes(claim(old), old), old)]
        if isinstance(node, ast.ExceptHandler):
            node.body[:0] = write_probes(claim(node), node.body[0])
        name = isinstance(node, ast.Lambda) and claim(node.body)
        if name:
            body, node.body = node.body, parse("(%s and %s(), 0)[1]" % (name, name), node.body).value
            node.body.value.elts[1] = body

    tree = compile(source, filename, "exec", ast.PyCF_ONLY_AST, True)
    named, waiting = {}, {}
    for point in WATCHED[path].split():
        line, row, column = map(int, point.split(","))
        waiting.setdefault(row, []).append((row, column, line))
    visit(tree)

    def must_lead(node):
        is_docstring = node is tree.body[0] and isinstance(getattr(node, "value", None), ast.Constant)
        return (is_docstring and isinstance(node, ast.Expr)) or getattr(node, "module", None) == "__future__"

    first = next(index for index, node in enumerate(tree.body) if not must_lead(node))
    arming = "__import__(%r).arm(__import__('builtins').globals(), %r)" % (__name__, path)
    tree.body.insert(first, parse(arming, tree.body[first]))
    return named, compile(tree, filename, "exec", dont_inherit=True)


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
    code = compile_with_probes(filename, find_watched(filename), is_program=True)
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
