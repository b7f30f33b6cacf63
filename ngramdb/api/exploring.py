"""Exploring."""

from ngramdb.api.base import Base


class Exploring(Base):
    pass
