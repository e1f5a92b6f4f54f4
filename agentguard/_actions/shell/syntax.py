"""Parses tokens with tree-sitter-bash, into the few shapes that the reader follows."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from agentguard._actions.shell.limits import Budget, UnreadableError
from agentguard._actions.shell.tokens import WORD, Token, bare

if TYPE_CHECKING:
    import tree_sitter


@dataclass(frozen=True, slots=True)
class Simple:
    tokens: list[Token]


@dataclass(frozen=True, slots=True)
class Block:
    """Commands in a row. An isolated block runs in a subshell."""

    body: "list[Node]"
    isolated: bool = False


@dataclass(frozen=True, slots=True)
class Chain:
    """Commands joined by `&&` and `||`, each with the operator before it."""

    first: "Node"
    rest: "list[tuple[str, Node]]"


@dataclass(frozen=True, slots=True)
class Pipeline:
    stages: "list[Node]"


@dataclass(frozen=True, slots=True)
class Negation:
    body: "Node"


@dataclass(frozen=True, slots=True)
class Conditional:
    """`if`: pairs of a condition and a body. The condition of `else` is empty."""

    branches: list[tuple[Block, Block]]


@dataclass(frozen=True, slots=True)
class Choice:
    """`case`: its subject and patterns, and the bodies, of which any may run."""

    words: list[Token]
    bodies: list[Block]


@dataclass(frozen=True, slots=True)
class Loop:
    """`while` and `until`, whose condition is part of the body, and `for`."""

    body: Block
    variable: Token | None = None
    values: list[Token] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    name: str
    body: "Node"


@dataclass(frozen=True, slots=True)
class Redirected:
    body: "Node"
    redirects: list[Token]


Node: TypeAlias = (
    Simple | Block | Chain | Pipeline | Negation | Conditional | Choice | Loop | Function | Redirected
)


@cache
def _language() -> "tree_sitter.Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def parse(tokens: list[Token], budget: Budget) -> Block:
    import tree_sitter

    budget.spend(len(tokens))
    outline = " ".join(token.symbol for token in tokens) + "\n"
    root = tree_sitter.Parser(_language()).parse(outline.encode()).root_node
    if root.has_error:
        raise UnreadableError("its operators and reserved words do not fit together")
    return _Builder(tokens, budget).block(root.children)


class _Builder:
    def __init__(self, tokens: list[Token], budget: Budget) -> None:
        self._tokens = tokens
        self._budget = budget
        self._index: dict[int, int] = {}
        """For each byte of the outline, the number of its token."""
        for number, token in enumerate(tokens):
            for _ in range(len(token.symbol) + 1):
                self._index[len(self._index)] = number

    def _covered(self, node: "tree_sitter.Node") -> list[Token]:
        return self._tokens[self._index[node.start_byte] : self._index[node.end_byte - 1] + 1]

    def _words(self, node: "tree_sitter.Node", field: str) -> list[Token]:
        return [token for child in node.children_by_field_name(field) for token in self._covered(child)]

    def block(self, nodes: "list[tree_sitter.Node]", isolated: bool = False) -> Block:
        body: list[Node] = []
        with self._budget:
            for node in nodes:
                if node.is_named:
                    body.append(self._statement(node))
                elif node.type == "&":
                    body[-1] = Block([body[-1]], isolated=True)
        return Block(body, isolated)

    def _statement(self, node: "tree_sitter.Node") -> Node:
        if node.type in ("list", "pipeline"):
            return self._chain(node)
        return self._chain_of([("", node)])

    def _chain(self, root: "tree_sitter.Node") -> Node:
        """Flatten without recursion, since a long chain is a deep tree."""
        links: list[tuple[str, tree_sitter.Node]] = []
        pending, operator = [root], ""
        while pending:
            node = pending.pop()
            if node.type in ("list", "pipeline"):
                pending += reversed(node.children)
            elif node.is_named:
                links.append((operator, node))
            else:
                operator = node.type
        return self._chain_of(links)

    def _chain_of(self, links: "list[tuple[str, tree_sitter.Node]]") -> Node:
        groups: list[tuple[str, list[tree_sitter.Node]]] = []
        for operator, node in links:
            if operator in ("|", "|&"):
                groups[-1][1].append(node)
            else:
                groups.append((operator, [node]))
        first, *rest = [(operator, self._pipeline(stages)) for operator, stages in groups]
        return Chain(first[1], rest) if rest else first[1]

    def _pipeline(self, nodes: "list[tree_sitter.Node]") -> Node:
        stages = []
        for node in nodes:
            closer = self._tokens[self._index[node.end_byte - 1]]
            stage = self._command(node)
            redirected = closer.redirects and not isinstance(stage, Function)
            stages.append(Redirected(stage, closer.redirects) if redirected else stage)
        pipeline = Pipeline(stages) if len(stages) > 1 else stages[0]
        return Negation(pipeline) if self._tokens[self._index[nodes[0].start_byte]].negated else pipeline

    def _command(self, node: "tree_sitter.Node") -> Node:
        children = node.children
        match node.type:
            case "command" if all(token.symbol == WORD for token in self._covered(node)):
                return Simple(self._covered(node))
            case "compound_statement" | "subshell" | "do_group":
                return self.block(children, isolated=node.type == "subshell")
            case "if_statement":
                return self._conditional(node)
            case "while_statement":
                return Loop(self.block(children))
            case "for_statement":
                listed = any(child.type == "in" for child in children)
                values = self._words(node, "value") if listed else None
                return Loop(self.block(children[-1:]), self._words(node, "variable")[0], values)
            case "case_statement":
                items = [child for child in children if child.type == "case_item"]
                words = [word for owner in (node, *items) for word in self._words(owner, "value")]
                return Choice(words, [self.block(_split(item.children, ")")[1]) for item in items])
            case "function_definition" if name := bare(self._words(node, "name")[0].parts):
                return Function(name, self.block(children[-1:]))
        raise UnreadableError("its operators and reserved words do not fit together")

    def _conditional(self, node: "tree_sitter.Node") -> Conditional:
        clauses = [child for child in node.children if child.type.endswith("_clause")]
        own = [child for child in node.children if not child.type.endswith("_clause")]
        branches = [_split(nodes, "then") for nodes in (own, *(clause.children for clause in clauses))]
        return Conditional([(self.block(condition), self.block(body)) for condition, body in branches])


def _split(
    nodes: "list[tree_sitter.Node]", symbol: str
) -> "tuple[list[tree_sitter.Node], list[tree_sitter.Node]]":
    """The nodes before a symbol, and the rest."""
    at = next((number for number, node in enumerate(nodes) if node.type == symbol), 0)
    return nodes[:at], nodes[at:]
