"""Estimating."""

from ngramdb.api.base import Base


class Estimating(Base):
    pass
