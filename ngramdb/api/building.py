"""Building."""

from ngramdb.api.base import Base


class Building(Base):
    pass
