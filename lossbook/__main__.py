"""Start the command. It imports next to nothing until Ctrl-C is provided for."""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Callable

_STOPS = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    stopped = False

    def stop(number: int, frame: object) -> None:
        nonlocal stopped
        stopped = True
        _handle(signal.SIG_DFL)  # a second request does not wait for the cleaning up
        sys.stderr = io.StringIO()  # libraries report each task that is cut short
        raise KeyboardInterrupt

    try:
        _handle(stop)
        # Imports make many objects and no garbage. At exit there is no use in a search.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        from lossbook import cli

        cli.main()
    except BaseException:
        # An import or a library may have turned the interruption into any error.
        if not stopped:
            raise
        print("Interrupted. Earlier results are as they were.", file=sys.__stderr__)
        sys.exit(130)
    finally:
        _handle(signal.SIG_DFL)


def _handle(handler: signal.Handlers | Callable[[int, object], None]) -> None:
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as in a background job
            signal.signal(number, handler)


if __name__ == "__main__":
    main()
