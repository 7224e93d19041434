"""What differs between database servers, beyond what SQLAlchemy and sqlglot know."""

from dataclasses import dataclass, field
from typing import Any

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Dialect:
    """`forms` spells the functions whose names start with an underscore in kbqa's own SQL."""

    name: str
    extra: str  # installs its driver
    driver: str  # as SQLAlchemy calls it
    sqlglot: str
    password_variable: str
    opening: tuple[str, ...]  # starts a read-only transaction with a timeout
    forms: dict[str, str]
    connect_arguments: dict[str, Any] = field(default_factory=dict)
    own_schemas: tuple[str, ...] = ("information_schema",)
    reads_all_schemas: bool = False  # and not only the one in the URL
    blanks_sort_first: bool = False
    listing: str = ""  # a query for the tables in the order of their making, without partitions
    spread: str = ""  # picks rows from all over the table that is given as a value


POSTGRESQL = Dialect(
    "PostgreSQL",
    "postgres",
    "postgresql+psycopg",
    "postgres",
    "PGPASSWORD",
    ("SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {milliseconds}",),
    {
        "_text": "CAST({} AS TEXT)",
        "_sorted": '{} COLLATE "C"',
        "_matches": "{} ~ {}",
        "_without": "REGEXP_REPLACE({}, {}, '', 'g')",
        "_days": "(CAST({} AS DATE) - CAST({} AS DATE))",
        "_midway": "({0} + ({1} - {0}) / 2)",
        "_ratio": "(CAST({} AS NUMERIC) / {})",
        "_median": "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {})",
    },
    # A prepared statement outlives neither a pooler's transaction nor a changed column.
    {"connect_timeout": CONNECT_SECONDS, "prepare_threshold": None},
    reads_all_schemas=True,
    listing="SELECT nspname, relname FROM pg_class JOIN pg_namespace AS n "
    "ON n.oid = relnamespace WHERE NOT relispartition ORDER BY pg_class.oid",
    spread="TABLESAMPLE SYSTEM (LEAST(100, 100 * 2e6 / GREATEST(pg_relation_size({}), 1)))",
)
MARIADB = Dialect(
    "MariaDB",
    "mariadb",
    "mysql+pymysql",
    "mysql",
    "MYSQL_PWD",
    (
        "SET max_statement_time = {seconds}, div_precision_increment = 20",
        "START TRANSACTION READ ONLY",
    ),
    {
        # Its usual collations take "a", "A" and "ä" for one letter.
        "_text": "CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin",
        "_matches": "{} REGEXP {}",
        "_without": "REGEXP_REPLACE({}, {}, '')",
        "_days": "DATEDIFF({}, {})",
        "_midway": "TIMESTAMPADD(SECOND, TIMESTAMPDIFF(SECOND, {0}, {1}) DIV 2, {0})",
        "_ratio": "({} / {})",
    },
    {"connect_timeout": CONNECT_SECONDS, "charset": "utf8mb4"},
    ("information_schema", "mysql", "performance_schema", "sys"),
    blanks_sort_first=True,
)
TRINO = Dialect(
    "Trino",
    "trino",
    "trino",
    "trino",
    "TRINO_PASSWORD",
    ("SET SESSION query_max_run_time = '{milliseconds}ms'",),
    {
        "_text": "CAST({} AS VARCHAR)",
        "_matches": "REGEXP_LIKE({}, {})",
        "_without": "REGEXP_REPLACE({}, {})",
        "_days": "DATE_DIFF('day', CAST({1} AS DATE), CAST({0} AS DATE))",
        "_midway": "(CAST({0} AS TIMESTAMP) + ({1} - {0}) / 2)",
        "_ratio": "(CAST({} AS DOUBLE) / {})",
        # AVG rounds to the scale of its decimals.
        "_mean": "(CAST(SUM({0}) AS DOUBLE) / NULLIF(COUNT({0}), 0))",
    },
)
DIALECTS = {
    "postgresql": POSTGRESQL,
    "postgres": POSTGRESQL,
    "mariadb": MARIADB,
    "mysql": MARIADB,
    "trino": TRINO,
}
