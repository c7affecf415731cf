"""Usage: verify.py load VERIFIER...   fails unless each can be loaded
       verify.py run VERIFIER URL    prints its verdict as JSON
"""

import contextlib
import json
import runpy
import sys


def load(path):
    try:
        return runpy.run_path(path)["verify"]
    except ModuleNotFoundError as error:
        sys.exit(f"{path} needs a Python package. Run: python3 -m pip install {error.name}")
    except Exception as error:
        sys.exit(f"{path} cannot be loaded: {error!r}")


def run(path, url):
    verify = load(path)
    try:
        passed, message = verify(url)
        return {"solved": bool(passed), "verdict": str(message)}
    except Exception as error:
        # A verifier may trip over a state that it did not expect, such as a record that was deleted.
        return {"solved": False, "verdict": repr(error), "verifierFailed": True}


command, *arguments = sys.argv[1:]
if command == "load":
    for verifier in arguments:
        load(verifier)
else:
    with contextlib.redirect_stdout(sys.stderr):
        verdict = run(*arguments)
    print(json.dumps(verdict))
