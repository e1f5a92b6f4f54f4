"""Functions that sqlglot has no class for: which only compute, and which reach outside the statement."""

import re
from functools import cache

from sqlglot import Dialect

REACHES_OUT = re.compile(
    r"dblink\w*|(?:query|table|schema|database|cursor)_to_xml\w*|lo_(?:import|export|unlink|put|from_bytea)"
    r"|pg_(?:read_\w*file|ls_\w+|stat_file|file_\w+|(?:terminate|cancel)_backend|reload_conf|promote|drop_\w+)"
    r"|load_(?:file|extension)|(?:read|write)file|sys_(?:exec|eval)|xp_\w+"
    r"|open(?:rowset|query|datasource)|external_query|system\$\w+",
    re.IGNORECASE,
)
_COMPUTES = re.compile(
    r"jsonb?_(?:array|object|build|each|extract|agg|group|typeof|set|insert|path|pretty|strip|to|valid)\w*"
    r"|array_(?:agg|length|position|replace|remove|dims|upper|lower|to_\w+)|regexp_\w+|st_\w+"
    r"|to_(?:jsonb?|tsvector|tsquery|regclass)|\w+_?to_tsquery|ts_(?:rank|headline)\w*|row_to_json"
    r"|make_?(?:date|time|timestamp|timestamptz|interval)|(?:clock|statement|transaction)_timestamp"
    r"|pg_(?:size_pretty|typeof|\w+_size|get_\w+def|backend_pid|is_in_recovery)|(?:obj|col)_description"
    r"|now|age|date|time|datetime|julianday|unixepoch|timediff|total|printf|quote(?:_\w+)?|changes|every"
    r"|last_insert_(?:row)?id|currval|lastval|current_setting|format_type|cardinality|octet_length|similarity"
    r"|(?:add|sub)(?:date|time)|weekday|yearweek|field|find_in_set|mid|isnull|getutcdate|newid|row|randomblob"
    r"|uuid_generate_v\d|timezone|width_bucket|string_to_array|num_(?:non)?nulls|mode|values|scope_identity",
    re.IGNORECASE,
)


def is_builtin(name: str) -> bool:
    """Whether the function is a database's own and only computes a value."""
    return name.upper() in _known_to_sqlglot() or bool(_COMPUTES.fullmatch(name))


@cache
def _known_to_sqlglot() -> frozenset[str]:
    parsers = [Dialect.get_or_raise(name).parser_class for name in ("postgres", "mysql", "sqlite")]
    return frozenset(name for parser in parsers for name in parser.FUNCTIONS)
