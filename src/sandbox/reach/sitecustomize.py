# Python imports this from the recording folder, through PYTHONPATH, as it starts. Python 2 must be able to parse it.
import sys


def start():
    folder = __file__[: __file__.rindex("sitecustomize") - 1]
    if sys.version_info >= (3, 8):
        try:
            __import__("_taskverify_recorder")
        except Exception:
            pass
    sys.path[:] = [each for each in sys.path if each != folder]

    # This file hides the project's or the system's own, which has to run as it would have.
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


start()
