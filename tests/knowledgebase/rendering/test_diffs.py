from knowledgebase.rendering.diffs import compare


def test_a_diff_keeps_a_removed_front_matter_rule():
    assert compare("---\na", "a")[1:] == [("removed", "----"), ("same", " a")]
