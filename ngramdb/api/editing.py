"""Editing."""

from ngramdb.api.base import Base


class Editing(Base):
    pass
