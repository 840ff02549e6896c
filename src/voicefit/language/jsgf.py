"""Parsing the JSpeech Grammar Format into trees."""

import re
from dataclasses import dataclass
from typing import Literal

from voicefit.base.errors import VoicefitError

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?\*/ | \{(?:\\.|[^\\}])*\}
    | (?P<weight>/[^/\n]*/) | (?P<rule><[^<>\s]+>) | "(?P<quoted>(?:\\.|[^\\"])*)"
    | (?P<word>[^\s;=|*+<>()\[\]{}/"]+) | (?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
MOST_NESTING = 50


@dataclass(frozen=True)
class Node:
    kind: Literal["text", "rule", "sequence", "choice", "repeat"]  # a repeat is once or more
    text: str = ""
    parts: tuple[Node, ...] = ()


NOTHING = Node("sequence")


def is_jsgf(text: str) -> bool:
    return bool(re.search(r"\A\s*#JSGF|^\s*public\s+<[^<>\s]+>\s*=", text, re.MULTILINE | re.IGNORECASE))


def parse_jsgf(text: str, name: str) -> tuple[Node, dict[str, Node]]:
    """The choice among the public rules, and every rule. Tags are dropped, and so are weights, other than 0."""
    parser = _Parser(text, name)
    rules, public = {"NULL": NOTHING, "VOID": Node("choice")}, []
    while parser.kind != "end":
        if parser.value.upper() == "#JSGF" or parser.value == "grammar":
            while not parser.took(";"):
                parser.take(parser.kind if parser.kind != "end" else ";")
        elif parser.value == "import":
            raise parser.error("imports are not read; copy those rules into this file")
        else:
            is_public = parser.value == "public" and parser.take("word")
            if parser.kind == "rule" and _rule_name(parser.value) in rules:
                raise parser.error(f"{parser.value} is defined twice")
            rule = _rule_name(parser.take("rule"))
            parser.take("=")
            rules[rule] = parser.choice(0)
            parser.take(";")
            public += [Node("rule", rule)] * bool(is_public)
    if not public:
        raise VoicefitError(f"{name} has no public rule.\nPut `public` before the rules that may be said.")
    return Node("choice", parts=tuple(public)), rules


def _rule_name(token: str) -> str:
    return token[1:-1].rpartition(".")[2]


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name, self.tokens = text, name, (match for match in _TOKEN.finditer(text) if match.lastgroup)
        self.kind, self.value, self.at = "start", "", 0
        self.take("start")

    def error(self, problem: str) -> VoicefitError:
        return VoicefitError(f"{self.name}, line {1 + self.text.count(chr(10), 0, self.at)}: {problem}.")

    def take(self, kind: str) -> str:
        if self.kind != kind:
            raise self.error(
                f"expected {'a <rule>' if kind == 'rule' else repr(kind)}, and found {self.value or 'the end'}"
            )
        value, match = self.value, next(self.tokens, None)
        self.kind, self.value = (match.lastgroup, match[match.lastgroup]) if match and match.lastgroup else ("end", "")
        self.kind, self.at = self.value if self.kind == "sign" else self.kind, match.start() if match else self.at
        return value

    def took(self, kind: str) -> bool:
        return self.kind == kind and bool(self.take(kind))

    def choice(self, depth: int) -> Node:
        if depth > MOST_NESTING:
            raise self.error(f"brackets nest over {MOST_NESTING} deep")
        options = []
        while True:
            is_barred = self.kind == "weight" and not self.take("weight").strip("/0. f")
            parts = [self.item(depth)]
            while self.kind in ("word", "quoted", "rule", "(", "["):
                parts.append(self.item(depth))
            options += [] if is_barred else [Node("sequence", parts=tuple(parts))]
            if not self.took("|"):
                return Node("choice", parts=tuple(options))

    def item(self, depth: int) -> Node:
        if self.kind in ("(", "["):
            opening, node = self.take(self.kind), self.choice(depth + 1)
            self.take(")" if opening == "(" else "]")
            node = node if opening == "(" else _optional(node)
        elif self.kind == "rule":
            node = Node("rule", _rule_name(self.take("rule")))
        else:
            node = Node("text", self.take("quoted" if self.kind == "quoted" else "word"))
        if self.kind in ("*", "+"):
            repeated = Node("repeat", parts=(node,))
            node = repeated if self.take(self.kind) == "+" else _optional(repeated)
        return node


def _optional(node: Node) -> Node:
    return Node("choice", parts=(node, NOTHING))
