"""Scoring."""

from ngramdb.api.base import Base


class Scoring(Base):
    pass
