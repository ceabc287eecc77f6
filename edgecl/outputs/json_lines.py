"""Events as JSON lines on standard output."""

import json

from edgecl.outputs.output import Output
from edgecl.runtime.events import Step


class JsonLines(Output):
    """One ASCII line an event, flushed at once."""

    def write(self, step: Step) -> None:
        for event in step.events:
            print(json.dumps(event.to_dict()), flush=True)
