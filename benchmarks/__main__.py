import click

from benchmarks import building, corpora, synthetic

commands = [corpora.corpora, synthetic.grow, building.build]
click.Group(commands=commands, help="Measure ngramdb beside its peers. Run nothing else meanwhile.")()
