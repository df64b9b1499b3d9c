"""Policies as text: `a+b` is one after the other, `a|b` is one of them, and `a:option=value,p=0.5` a step."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from augkit.augmentation.policy import Auto, Compose, OneOf, Policy, Step
from augkit.augmentation.registry import build_method, method_class
from augkit.errors import UsageError, require_known
from augkit.options import names_of

_NAME = re.compile(r"[^:+|(),=]*")
#: A plus before a digit belongs to a number, as in 1e+3, and paired brackets to a path, as in "rain (old)".
_VALUE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|((?:\+(?=[\d.])|\([^()]*\)|[^,+|()])*))""")
MOST_CHARACTERS, _DEEPEST = 10_000, 20


def parse_policy(text: str) -> Policy:
    """The policy that `text` names. `+` binds more tightly than `|`. An error points at its place."""
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"the policy has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
    parser = _Parser(text)
    policy = parser.alternatives(0)
    with parser.pointing():
        parser.require_end("")
    return policy


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def alternatives(self, depth: int) -> Policy:
        parts = [self._sequence(depth)]
        while self._take("|"):
            parts.append(self._sequence(depth))
        return OneOf(parts) if parts[1:] else parts[0]

    def _sequence(self, depth: int) -> Policy:
        parts = [self._term(depth)]
        while self._take("+"):
            parts.append(self._term(depth))
        return Compose(parts) if parts[1:] else parts[0]

    def _term(self, depth: int) -> Policy:
        start = self._at
        if self._take("("):
            if depth == _DEEPEST:
                raise self._error(f"brackets nest more than {_DEEPEST} deep; write it with fewer", start)
            inner = self.alternatives(depth + 1)
            with self.pointing(self._at if self._text[self._at :].strip() else start):
                self.require_end(")")
            return self._sometimes(inner, "a bracket")
        name = self._word()
        if name.lower() == "auto":
            return self._sometimes(Auto(), "auto")
        with self.pointing(start):
            if not name:
                raise UsageError("a step lacks a name; write it like rayleigh or (room|speed)+specaugment")
            method = method_class(name)
        own = names_of(method)
        options, places = self._options(method.name, dict.fromkeys([*own, "p"]))
        p = "1" if "p" in own else options.pop("p", "1")
        try:
            return Step(build_method(name, options), p=p)  # type: ignore[arg-type]
        except UsageError as error:
            named = [
                at for key, at in places.items() if re.search(rf"(option|probability) {key}\b", str(error))
            ]
            raise self._error(str(error), named[0] if named else start) from None

    def _sometimes(self, policy: Policy, owner: str) -> Policy:
        options, places = self._options(owner, {"p": None})
        with self.pointing(places.get("p")):
            return policy.sometimes(Policy(options.get("p", "1")).p)  # type: ignore[arg-type]

    def _options(self, owner: str, known: dict[str, None]) -> tuple[dict[str, str], dict[str, int]]:
        """The values after a colon, and where each one's name stands."""
        options, places = dict[str, str](), dict[str, int]()
        more = self._take(":")
        while more:
            start = self._at
            if key := self._word().lower().replace("-", "_"):
                with self.pointing(start):
                    if key in options or not self._take("="):
                        raise UsageError(
                            f"{key!r} {'repeats an option' if key in options else 'has no value'}; write "
                            "name:option=value,option=value, with quotes round a value that holds , + | or )"
                        )
                    require_known(f"{owner} option", [key], known)
                found = self._match(_VALUE)
                options[key], places[key] = found[1] or found[2] or (found[3] or "").strip(), start
            more = self._take(",")
        return options, places

    def require_end(self, closing: str) -> None:
        found = self._text[self._at :].strip()[:1]
        if found == closing:
            self._take(closing)
        elif found == ",":
            raise UsageError(
                "a comma separates options, not methods; write a+b for one after the other or a|b for one of "
                "them, or repeat --method (in Python, pass a list) to share the new rows"
            )
        elif found in ("", ")"):
            raise UsageError(f"this bracket is never {'opened' if found else 'closed'}; pair it or remove it")
        else:
            raise UsageError(
                f"{found!r} cannot stand here; join steps with + or |, and write options as name:p=0.5"
            )

    @contextmanager
    def pointing(self, at: int | None = None) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            raise self._error(str(error), self._at if at is None else at) from None

    def _error(self, message: str, at: int) -> UsageError:
        at = len(self._text) - len(self._text[at:].lstrip())
        first = max(at - 60, 0)
        line = re.sub(r"\s", " ", self._text[first : at + 40])
        return UsageError(f"{message}\n  {line}\n  {' ' * (at - first)}^")

    def _take(self, symbol: str) -> bool:
        rest = self._text[self._at :].lstrip()
        if taken := rest.startswith(symbol):
            self._at = len(self._text) - len(rest) + len(symbol)
        return taken

    def _word(self) -> str:
        return self._match(_NAME)[0].strip()

    def _match(self, pattern: re.Pattern) -> re.Match:
        found = pattern.match(self._text, self._at)
        assert found, "both patterns match the empty text"
        self._at = found.end()
        return found
