import click

from benchmarks import building, corpora, estimating, exploring, reading, scaling, scoring, sizes, synthetic

benchmarks = click.Group(
    help="Measure ngramdb beside its peers. Run nothing else meanwhile.",
    commands=[
        corpora.corpora,
        synthetic.grow,
        building.build,
        scoring.score,
        sizes.size,
        estimating.methods,
        estimating.tuning,
        exploring.queries,
        exploring.tiny,
        reading.formats,
        reading.tokenizers,
        scaling.memory,
        scaling.cluster,
    ],
)

if __name__ == "__main__":
    benchmarks()
