"""We accept, reject and group source as CRuby's own parser does."""

import random

import prism_comparison as prism


def test_a_sample_of_the_standard_library_is_read_as_prism_reads_it(real_ruby):
    ruby = real_ruby("4.0")
    paths = random.Random(4).sample(prism.ruby_files(prism.standard_library(ruby)), 250)
    found = prism.differences(ruby, paths)
    assert [each for each in found.values() if not each.startswith("refused")] == []
    assert len(found) < 3


def test_awkward_sources_are_read_or_rejected_as_prism_does(real_ruby, tmp_path):
    sources = {tmp_path / f"{number}.rb": source for number, source in enumerate(prism.awkward_sources())}
    for path, source in sources.items():
        path.write_bytes(source)
    found = {sources[path]: each for path, each in prism.differences(real_ruby("4.0"), list(sources)).items()}
    assert {source: each for source, each in found.items() if not each.startswith("refused")} == {}
    assert len(found) <= 3


def test_the_comparison_notices_another_grouping(real_ruby, tmp_path):
    (tmp_path / "a.rb").write_text("a - b - c")
    [expected] = prism.prism_outlines(real_ruby("4.0"), [tmp_path / "a.rb"])
    assert prism.difference(b"(a - b) - c", expected) is None
    assert prism.difference(b"a - (b - c)", expected).startswith("ours")
