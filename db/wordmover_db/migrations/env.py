"""Alembic's entry point. wordmover_db.migrate supplies the connection and its transaction."""

from alembic import context

from wordmover_db.migrate import VERSION_TABLE
from wordmover_db.schema import Base

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Base.metadata, version_table=VERSION_TABLE
)
context.run_migrations()
