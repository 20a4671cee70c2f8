from hypothesis import given
from hypothesis import strategies as st

from runtime.record.growing_lists import ForEach, Prefix, shared_prefix

items = st.lists(st.integers(0, 2).map(lambda number: {"n": number}), max_size=4)


@given(st.lists(st.tuples(st.integers(0, 9), items), max_size=6), st.slices(9))
def test_a_prefix_reads_as_the_copy_that_it_stands_for(changes, part):
    views, copies = [Prefix([], 0)], [[]]
    for keep, added in changes:
        views.append(views[-1].changed(keep, added))
        copies.append(copies[-1][:keep] + added)
    assert views == copies
    assert [view[part] for view in views] == [copy[part] for copy in copies]
    assert list(map(shared_prefix, views, views[1:])) == list(map(shared_prefix, copies, copies[1:]))


@given(st.lists(items, max_size=6))
def test_kept_results_are_those_of_a_fresh_pass(lists):
    for_each = ForEach(lambda item: item["n"])
    for one in lists:
        assert for_each(one) == [item["n"] for item in one]


def test_only_new_items_are_looked_at():
    seen = []
    for_each = ForEach(seen.append)
    for length in (1, 3, 3, 4):
        for_each([{"n": number} for number in range(length)])
    assert seen == [{"n": number} for number in range(4)]
