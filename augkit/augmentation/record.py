"""What a policy drew for a batch."""

from typing import Any, NamedTuple

import numpy as np

from augkit.augmentation.method import Draws


class Record(NamedTuple):
    """Passed back to `render`, it makes the same examples again."""

    #: (examples, steps) bool.
    ran: np.ndarray
    #: For each step, arrays whose first axis is the example. A waveform method has a dict of lists, with
    #: None where it did not run.
    draws: list[dict[str, Any]]

    def drawn(self, step: int, example: int) -> Draws:
        return {name: values[example] for name, values in self.draws[step].items()}

    def take(self, examples: slice) -> Record:
        draws = [{name: values[examples] for name, values in own.items()} for own in self.draws]
        return Record(self.ran[examples], draws)
